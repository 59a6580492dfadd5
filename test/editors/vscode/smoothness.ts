// Measures the chat's frames in a 2,000-message session, while scrolling through all of it and while an answer streams.
import { SLOW, startVsCode } from './code-server.ts';
import { setTimeout as sleep } from 'node:timers/promises';
import { test, until } from '../../support/test.ts';
import { storeLongSession } from './long-session.ts';

const PIECES = 1000;
const PIECE_MS = 10;
const START_FRAMES = `{ window.frameTimes = []; const own = window.frameTimes; const tick = (time) => { own.push(time); if (own === window.frameTimes) requestAnimationFrame(tick); }; requestAnimationFrame(tick); }`;

test(
  'smoothness',
  async () => {
    const { code, page, model } = await startVsCode({
      config: (server) => server.settings({ models: [{ name: 'scripted', contextTokens: 1_000_000 }] }),
      prepare: (scratch) => storeLongSession(scratch, 2000),
    });
    const chat = await code.chat();
    const measure = async (name: string, work: () => Promise<unknown>) => {
      await chat.body.evaluate(START_FRAMES);
      await work();
      const times: number[] = await chat.body.evaluate(() => (window as any).frameTimes);
      const gaps = times
        .slice(1)
        .map((time, index) => time - times[index])
        .sort((a, b) => a - b);
      const at = (share: number) => `${gaps[Math.floor(share * (gaps.length - 1))].toFixed(0)} ms`;
      console.log(`| ${name} | ${at(0.5)} | ${at(0.95)} | ${at(1)} |`);
    };
    const stream = async (question: string) => {
      const pieces = Array.from({ length: PIECES }, (_, index) =>
        index % 100 === 99 ? '\n\n```ts\nconst a = 1;\n```\n\n' : 'word ',
      );
      model.reply(() => ({ text: pieces.flatMap((piece, index) => [piece, sleep(index * PIECE_MS)]) }));
      await chat.box.fill(question);
      await chat.box.press('Enter');
      await until('the request', () => model.sent.includes(question));
      await sleep(PIECES * PIECE_MS);
    };
    await chat.button('Sessions').click();
    await chat.body.locator('.session-open').waitFor();
    await sleep(5000);
    console.log('| Time between frames | Median | 95th percentile | Longest |\n| --- | --- | --- | --- |');
    await measure('Idle', () => sleep(3000));
    await measure('Opening the session', async () => {
      await chat.body.locator('.session-open').click();
      await chat.lastTurn.waitFor();
      await sleep(1000);
    });
    await measure('Streaming, 100 pieces a second', () => stream('First question'));
    await chat.finished();
    const scroller = chat.body.locator('.transcript .scroller');
    await scroller.hover();
    const wheel = async () => {
      for (let step = 0; step < 300; step++) await page.mouse.wheel(0, -120).then(() => sleep(16));
    };
    await measure('Scrolling', wheel);
    await until(
      'every turn',
      () =>
        scroller.evaluate((element) => {
          element.scrollTo(0, 0);
          return element.querySelector('.earlier') === null;
        }),
      120_000,
    );
    await chat.button('Go to the latest').click();
    await measure('Scrolling, with all 2,000 messages loaded', () => scroller.hover().then(wheel));
    await measure('Streaming after that', () => stream('Second question'));
  },
  SLOW,
);
