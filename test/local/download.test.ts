import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import fc from 'fast-check';
import { bytesToFetch, download, type RemoteFile } from '../../server/local/download.ts';
import { Scratch } from '../support/scratch.ts';
import { test } from '../support/test.ts';
import { serve, sha256 } from './machine.ts';

const CONTENT = Buffer.from(Array.from({ length: 5000 }, (_, index) => index).join());
const never = new AbortController().signal;

function remote(url: string): RemoteFile {
  return { url, bytes: CONTENT.length, checksum: { kind: 'sha256', hex: sha256(CONTENT) } };
}

test('a download survives connections cut anywhere, with or without range support', async () => {
  const scratch = new Scratch();
  let plan = { cuts: [] as number[], ranges: true };
  const url = await serve(({ headers }, response) => {
    const from = plan.ranges ? Number(/\d+/.exec(headers.range ?? '0')![0]) : 0;
    const cut = plan.cuts.shift();
    response.writeHead(from > 0 ? 206 : 200, { 'content-length': CONTENT.length - from });
    if (cut === undefined) response.end(CONTENT.subarray(from));
    else response.write(CONTENT.subarray(from, cut), () => response.socket?.end());
  });
  let run = 0;
  const cuts = fc.uniqueArray(fc.integer({ min: 1, max: CONTENT.length - 1 }), { maxLength: 2 });
  const property = fc.asyncProperty(cuts, fc.boolean(), async (at, ranges) => {
    plan = { cuts: at.sort((a, b) => a - b), ranges };
    const path = scratch.path(`file-${run++}`);
    await download(remote(url), path, () => undefined, never);
    assert.deepEqual(readFileSync(path), CONTENT);
  });
  await fc.assert(property, { seed: 1, numRuns: 20 });
});

test('a stopped download resumes where it was, and a finished one is not fetched again', async () => {
  const path = new Scratch().path('model');
  const ranges: unknown[] = [];
  const file = remote(
    await serve(({ headers }, response) => {
      ranges.push(headers.range);
      if (headers.range) response.writeHead(206).end(CONTENT.subarray(1000));
      else response.write(CONTENT.subarray(0, 1000));
    }),
  );
  const stop = new AbortController();
  await assert.rejects(download(file, path, (bytes) => bytes === 1000 && stop.abort(), stop.signal));
  assert.equal(bytesToFetch(file, path), CONTENT.length - 1000);
  for (let again = 0; again < 2; again++) await download(file, path, () => undefined, never);
  assert.deepEqual(readFileSync(path), CONTENT);
  assert.deepEqual(ranges, [undefined, 'bytes=1000-']);
});

test('a body that never ends is cut off and deleted', async () => {
  const scratch = new Scratch();
  const url = await serve((_, response) => response.write(Buffer.concat([CONTENT, CONTENT])));
  await assert.rejects(
    download(remote(url), scratch.path('model'), () => undefined, never),
    /checksum/,
  );
  assert.deepEqual(readdirSync(scratch.root), []);
});

test('a server that keeps failing is given up on, with the fix', async () => {
  const url = await serve((_, response) => response.writeHead(500).end());
  const attempt = download(remote(url), new Scratch().path('model'), () => undefined, never);
  await assert.rejects(attempt, /HTTP 500.*"llma setup" to resume/);
});

test('the token does not follow a redirect to another origin', async () => {
  const seen: unknown[] = [];
  const storage = await serve(({ headers }, response) => {
    seen.push(headers.authorization);
    response.end(CONTENT);
  });
  const hub = await serve(({ headers }, response) => {
    seen.push(headers.authorization);
    response.writeHead(302, { location: storage }).end();
  });
  await download({ ...remote(hub), token: 'secret' }, new Scratch().path('model'), () => undefined, never);
  assert.deepEqual(seen, ['Bearer secret', undefined]);
});
