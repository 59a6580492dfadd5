// Each Zed window has a language server of its own, and all post to one URL. Whichever server holds the
// port passes a request to the one that has the text open. The others wait to take the port over.
import { once } from 'node:events';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import type { App } from '../../app/app.ts';
import {
  type PredictionEndpoint,
  predictionEndpointFile,
  predictionPath,
} from '../../config/prediction-endpoint.ts';
import { codeOf, messageOf } from '../../core/errors.ts';
import { predict, siteOf } from './predict.ts';
import { promptOf, Refusal } from './request.ts';
import { Windows } from './windows.ts';

const TAKEOVER_POLL_MS = 500;
/** A request can overtake the `didChange` of the key that caused it. */
const SYNC_WAIT_MS = 300;
const SYNC_POLL_MS = 15;
const REQUEST_TIMEOUT_MS = 10_000;

type Answer = (prompt: string, response: ServerResponse, signal: AbortSignal) => Promise<void>;

/** Serves Zed's edit predictions, if the user has set them up. */
export async function serveEditPredictions(app: App): Promise<void> {
  const endpoint = predictionEndpointFile(app.environment).read();
  if (!endpoint) return;
  const windows = new Windows(app.environment, predictionPath(endpoint));
  const forWindows = serverFor(app, endpoint, async (prompt, response, signal) => {
    if (!siteOf(app, prompt)) return void response.writeHead(204).end();
    response.writeHead(200).flushHeaders();
    response.end(await predict(app, prompt, signal));
  });
  const forZed = serverFor(app, endpoint, async (prompt, response, signal) => {
    const text = await fromAnyWindow(app, windows, prompt, signal);
    sendJson(response, 200, {
      id: `llma-${Date.now()}`,
      object: 'text_completion',
      created: Math.floor(Date.now() / 1000),
      model: 'llma',
      choices: [{ index: 0, text, finish_reason: 'stop' }],
      usage: { prompt_tokens: 0, completion_tokens: 0, total_tokens: 0 },
    });
  });
  await windows.join(forWindows);
  await holdPort(app, forZed, endpoint.port, windows);
}

async function fromAnyWindow(
  app: App,
  windows: Windows,
  prompt: string,
  signal: AbortSignal,
): Promise<string> {
  for (const deadline = Date.now() + SYNC_WAIT_MS; !signal.aborted; await sleep(SYNC_POLL_MS)) {
    const isLastTry = Date.now() > deadline;
    const text = siteOf(app, prompt) ? await predict(app, prompt, signal) : await windows.ask(prompt, signal);
    if (text !== undefined || isLastTry) return text ?? '';
  }
  return '';
}

async function holdPort(app: App, server: Server, port: number, windows: Windows): Promise<void> {
  for (let triesAlone = 0; ; await sleep(TAKEOVER_POLL_MS, undefined, { ref: false })) {
    try {
      await once(server.listen(port, '127.0.0.1'), 'listening');
      return;
    } catch (error) {
      if (codeOf(error) !== 'EADDRINUSE') throw error;
    }
    // A window that is closing may hold the port a moment longer.
    triesAlone = windows.others().length === 0 ? triesAlone + 1 : 0;
    if (triesAlone === 3)
      app.notifyOnce(
        'warning',
        `Another program holds port ${port}, and Zed sends it your code for edit predictions. To move them, run "llma setup zed --remove", then "llma setup zed".`,
      );
  }
}

function serverFor(app: App, endpoint: PredictionEndpoint, answer: Answer): Server {
  const handle = async (request: IncomingMessage, response: ServerResponse): Promise<void> => {
    const gone = new AbortController();
    response.once('close', () => response.writableEnded || gone.abort());
    try {
      await answer(await promptOf(request, predictionPath(endpoint)), response, gone.signal);
    } catch (error) {
      if (!(error instanceof Refusal) && !gone.signal.aborted) app.host.log(messageOf(error));
      if (response.headersSent) return void response.destroy();
      response.setHeader('connection', 'close');
      sendJson(response, error instanceof Refusal ? error.status : 500, {
        error: { message: messageOf(error) },
      });
    }
  };
  return createServer(
    { requestTimeout: REQUEST_TIMEOUT_MS },
    (request, response) => void handle(request, response),
  ).unref();
}

function sendJson(response: ServerResponse, status: number, body: object): void {
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
}
