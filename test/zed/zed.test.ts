import '../editors/vscode/isolation.ts';
import assert from 'node:assert/strict';
import { call, ModelServer, type ScriptedReply } from '../support/model-server.ts';
import { Scratch } from '../support/scratch.ts';
import { onCleanup, test, until } from '../support/test.ts';
import { Zed } from './zed.ts';

const TOTAL = 'def total(items):\n    return sum(item.price for item in items)\n';
const BETTER = TOTAL.replace('item.price', 'item.price * item.quantity');
const REST = '\n\ndef average(items):\n    return total(items) / len(items)\n\n\ndef count(items):\n';
const THREAD_ABOVE_SPINNER = '540x580+730+20';
const GUARD = '    if not items:\n        return 0\n    return total(items) /';

test(
  'ghost text, an edit with a typed instruction, and an approved agent edit',
  async () => {
    const scratch = new Scratch({ 'cart.py': `${TOTAL}${REST}    \n` });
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
      zed.press(...keys);
      return until(part, () => scratch.read('cart.py').includes(part));
    };

    await zed.andSettle(() => zed.press('ctrl+End', 'Up', 'End'));
    await zed.andSettle(() => zed.type('r'));
    zed.screenshot('ghost-text');
    await saved('    return len(items)\n', 'alt+l', 'ctrl+s');

    chat.push(BETTER);
    await zed.andSettle(() => zed.press('ctrl+Home', 'shift+Down', 'shift+End'));
    await zed.codeAction(1);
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
    await saved(BETTER, 'ctrl+s');

    chat.push(
      { text: 'I will look at `average` first.', ...call('read_file', { path: 'cart.py' }) },
      call('replace_in_file', { path: 'cart.py', old_str: '    return total(items) /', new_str: GUARD }),
      'An empty cart now averages 0.',
    );
    await zed.andSettle(() => zed.press('Right', 'ctrl+alt+shift+n'));
    await zed.andSettle(() => zed.type('average() fails on an empty cart. Fix it.'));
    zed.press('Return');
    const [{ sessionId }] = await until('the session', async () => {
      const { sessions } = JSON.parse((await scratch.llma(['sessions', 'list', '--json'])).stdout);
      return chat.length === 1 && sessions;
    });
    await zed.untilRest(THREAD_ABOVE_SPINNER);
    zed.screenshot('agent');
    assert.ok(!scratch.read('cart.py').includes(GUARD));
    await saved(GUARD, 'ctrl+alt+shift+y');
    await until('the answer in the log', async () =>
      (await scratch.llma(['sessions', 'export', sessionId])).stdout.includes('averages 0'),
    );
  },
  { timeoutMs: 9 * 60_000 },
);
