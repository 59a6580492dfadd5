import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { isolate } from '../editors/vscode/isolation.ts';
import { call, ModelServer, type ScriptedReply } from '../support/model-server.ts';
import { Scratch } from '../support/scratch.ts';
import { onCleanup, test } from '../support/test.ts';
import { shell, write } from '../workflow/team.ts';
import { until, Zed } from './zed.ts';

await isolate(import.meta.url);

const TOTAL = 'def total(items):\n    return sum(item.price for item in items)\n';
const BETTER = TOTAL.replace('item.price', 'item.price * item.quantity');
const AVERAGE = '\n\ndef average(items):\n    return total(items) / len(items)\n\n\n';
const COUNT = 'def count(items):\n';
const THREAD_ABOVE_SPINNER = '540x520+730+20';
const GUARD = '    if not items:\n        return 0\n    return total(items) /';
const REVISE = [790, 553] as const;
const SLOW = { timeoutMs: 15 * 60_000 };

async function start() {
  const scratch = new Scratch({ 'cart.py': `${TOTAL}${AVERAGE}${COUNT}    \n` });
  const model = await ModelServer.start();
  const chat: (string | ScriptedReply)[] = [];
  // Zed asks for a prediction at every move of the cursor, so those are kept apart from the script.
  model.fallback = ({ path, body }) => {
    if (path.includes('/chat/')) return chat.shift() ?? 'The script has ended.';
    return body.prompt.endsWith('count(items):\n    r') ? 'eturn len(items)' : '';
  };
  scratch.configure({ ...model.settings(), autocomplete: { api: 'suffix' } });
  const zed = await Zed.start(scratch, 'cart.py');
  onCleanup(() => zed.screenshot('last'));
  const saved = (part: string, ...keys: string[]) => {
    if (keys.length > 0) zed.press(...keys);
    return until(part, () => {
      // An edit may land after the first save.
      zed.press('ctrl+s');
      return scratch.read('cart.py').includes(part);
    });
  };
  /** Of the session's log: the latest question, answer, message or end of a turn. */
  const latest = () => {
    const folder = join(scratch.environment.dataDir, 'sessions');
    const log = existsSync(folder) && readdirSync(folder).find((name) => name.endsWith('.jsonl'));
    const lines = log ? readFileSync(join(folder, log), 'utf8').split('\n') : [];
    return lines.findLast((line) => /"type":"(approval|question|answer|user|turn-end)/.test(line)) ?? '';
  };
  const untilAsked = async (what: RegExp) => {
    await until(String(what), () => /"type":"(approval|question)"/.test(latest()) && what.test(latest()));
    if (latest().includes('"type":"approval"')) await zed.untilApproval();
    await zed.untilRest(THREAD_ABOVE_SPINNER);
  };
  const untilEnded = (status: string) =>
    until(status, () => latest().includes('"turn-end"') && latest().includes(`"status":"${status}"`));
  return { scratch, model, chat, zed, saved, untilAsked, untilEnded };
}

test(
  'ghost text, an edit with a typed instruction, and an agent edit that is rejected, redone and undone',
  async () => {
    const { scratch, model, chat, zed, saved, untilAsked, untilEnded } = await start();

    await zed.andSettle(() => zed.press('ctrl+End', 'Up', 'End'));
    await zed.andSettle(() => zed.type('r'));
    zed.screenshot('ghost-text');
    await saved('    return len(items)\n', 'alt+l');

    chat.push(BETTER);
    await zed.andSettle(() => zed.press('ctrl+Home', 'shift+Down', 'shift+End'));
    await zed.codeAction(0);
    await zed.untilTitle('edit.md');
    await zed.untilServers(2);
    await zed.untilRest();
    await zed.andSettle(() => zed.type('count the quantity too'));
    await zed.codeAction(0);
    await until('the instruction', () => model.sent.includes('count the quantity too'));
    await zed.andSettle(() => zed.press('Up'));
    zed.screenshot('edit');
    await zed.codeAction(1);
    await zed.untilTitle('cart.py');
    await zed.untilRest();
    await saved(BETTER);

    chat.push(
      { text: 'I will look at `average` first.', ...call('read_file', { path: 'cart.py' }) },
      call('replace_in_file', { path: 'cart.py', old_str: '    return total(items) /', new_str: GUARD }),
      'An empty cart now averages 0.',
    );
    await zed.andSettle(() => zed.press('Right', 'ctrl+alt+shift+n'));
    await zed.andSettle(() => zed.type('average() fails on an empty cart. Fix it.'));
    zed.press('Return');
    await untilAsked(/Edit cart/);
    zed.screenshot('agent');
    assert.ok(!scratch.read('cart.py').includes(GUARD));
    zed.press('ctrl+alt+shift+y');
    await untilEnded('done');
    assert.ok(scratch.read('cart.py').includes(GUARD));
    assert.equal(chat.length, 0);

    const send = async (text: string) => {
      await zed.untilRest();
      await zed.andSettle(() => zed.type(text));
      zed.press('Return');
    };
    const rejectAll = () => zed.press('ctrl+alt+shift+r');
    await zed.untilRest();
    rejectAll();
    await until('the rejection', () => !scratch.read('cart.py').includes(GUARD));
    await send('/redo ');
    await until('the redo', () => scratch.read('cart.py').includes(GUARD));
    await send('/undo ');
    await until('the undo', () => !scratch.read('cart.py').includes(GUARD));
    await zed.untilRest();
    rejectAll();
    chat.push('They are gone.');
    await send('Are your edits there?');
    await until('the request', () => chat.length === 0);
    assert.match(model.sent, /The user rejected your edits to cart\.py/);
    assert.ok(!scratch.read('cart.py').includes(GUARD));
    zed.screenshot('undo');
  },
  SLOW,
);

test(
  'a plan with a question and a revision, a workflow, and two stops',
  async () => {
    const { scratch, model, chat, zed, untilAsked, untilEnded } = await start();
    const plan = (title: string) => `\`\`\`plan\n# ${title}\n- AC-1: a.txt exists\n\`\`\``;
    const send = async (text: string) => {
      await zed.untilRest();
      await zed.andSettle(() => zed.type(text));
      zed.press('Return');
    };
    const allow = async (what: RegExp) => {
      await untilAsked(what);
      zed.press('ctrl+alt+shift+y');
    };
    const nextMode = () => zed.andSettle(() => zed.press('shift+Tab'));

    chat.push('```plan-questions\n1. Which colour?\n```', plan('Long'), plan('Short'));
    chat.push('A design.', write('a.txt', 'one\n'), 'Wrote it.', 'AC-1: PASS');
    await zed.andSettle(() => zed.press('ctrl+alt+shift+n'));
    await nextMode();
    await send('Write it');
    await untilAsked(/Which colour/);
    await send('Mauve');
    await untilAsked(/# Long/);
    zed.screenshot('plan');
    zed.click(...REVISE);
    await send('Shorter');
    await allow(/# Short/);
    await allow(/\+one/);
    await untilEnded('done');
    assert.equal(scratch.read('a.txt'), 'one\n');
    assert.match(model.sent, /Mauve[\s\S]*Revise the plan: Shorter/);

    chat.push('Write both.', write('a.txt', 'two\n'), write('b.txt', 'new\n'), 'Wrote.', 'VERDICT: APPROVE');
    // A plan that is carried out leaves the panel in Agent mode.
    await send('/workflow Write more');
    await allow(/Write both/);
    await untilAsked(/Apply the patch/);
    zed.screenshot('patch');
    assert.equal(scratch.exists('b.txt'), false);
    await allow(/Apply the patch/);
    await untilEnded('done');
    assert.deepEqual([scratch.read('a.txt'), scratch.read('b.txt')], ['two\n', 'new\n']);

    chat.push({ text: 'Let me think.', hang: true });
    await send('Go on');
    await until('the request', () => chat.length === 0);
    zed.press('Escape');
    await untilEnded('cancelled');
    await until('the request to end', () => model.requests.at(-1)!.aborted);

    chat.push(shell('touch ran'));
    await send('Run it');
    await untilAsked(/touch ran/);
    zed.press('Escape');
    await untilEnded('cancelled');
    assert.equal(scratch.exists('ran'), false);
  },
  SLOW,
);

test(
  'the next edit, and ghost text in a second window before and after the first closes',
  async () => {
    const { scratch, chat, zed, saved } = await start();
    chat.push('```\n\ndef average(items):\n    return cost(items) / len(items)\n\n\n```');
    await zed.andSettle(() => {
      zed.press('ctrl+Home', 'ctrl+Right', 'Right', 'ctrl+shift+Right');
      zed.type('cost');
    });
    await zed.codeAction(2);
    await until('the request', () => chat.length === 0);
    await zed.untilRest();
    await saved('return cost(items) /');

    const other = new Scratch({ 'stock.py': 'import stock\n' });
    const complete = async (name: string) => {
      await zed.andSettle(() => {
        zed.press('ctrl+End');
        zed.type(`def ${name}_count(items):`);
        zed.press('Return');
      });
      await zed.andSettle(() => zed.type('r'));
      zed.press('alt+l', 'ctrl+s');
      const wanted = `def ${name}_count(items):\n    return len(items)\n`;
      await until(wanted, () => other.read('stock.py').includes(wanted));
    };
    await zed.openWindow(other.root, 'stock.py');
    await zed.untilServers(2);
    await complete('both');
    await zed.closeWindow('cart.py');
    await zed.untilTitle('stock.py');
    await complete('closed');
    // Zed keeps a closed window's server running, so only this hands the port over.
    await zed.endServerIn(scratch.root);
    await complete('ended');
  },
  SLOW,
);
