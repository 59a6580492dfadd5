import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { call, gate } from '../support/model-server.ts';
import { startPlugin } from '../support/real-editors.ts';
import { REPOSITORY, Scratch } from '../support/scratch.ts';
import { test, until } from '../support/test.ts';
import { play } from '../workflow/team.ts';

const PLUGIN = join(REPOSITORY, 'clients/neovim');
const files = { 'a.py': 'def f(text):\n    return eval(text)\n' };

/** Runs Lua in a Neovim with the plugin and no screen, and gives what it wrote. */
function inNeovim(lua: string, scratch = new Scratch(files)) {
  scratch.write(
    'script.lua',
    `vim.opt.rtp:append(${JSON.stringify(PLUGIN)})\nvim.cmd.runtime('plugin/llma.lua')\n${lua}`,
  );
  return execFileSync('nvim', ['--clean', '-n', '-l', 'script.lua'], {
    cwd: scratch.root,
    env: scratch.env,
    encoding: 'utf8',
    stdio: 'pipe',
  });
}

test('start-up loads no module and maps no key', () => {
  const lua = `io.write(vim.json.encode(vim.tbl_filter(function(name) return name:find('^llma') end, vim.tbl_keys(package.loaded))))
require('llma').start()
for _, map in ipairs(vim.api.nvim_get_keymap('')) do if vim.inspect(map):find('llma') and not map.lhs:find('<Plug>') then io.write(map.lhs) end end
io.write(vim.fn.maparg('<Tab>', 'i', false, true).desc:find('llma') and 'Tab' or '')`;
  assert.equal(inNeovim(lua), '[]');
});

test('the help names every subcommand and map, and its tags are current', () => {
  const help = readFileSync(join(PLUGIN, 'doc/llma.txt'), 'utf8');
  const lua = `io.write(table.concat(vim.fn.getcompletion('Llma ', 'cmdline'), ' '))
for _, map in ipairs(vim.list_extend(vim.api.nvim_get_keymap('n'), vim.api.nvim_get_keymap('i'))) do io.write(' ', map.lhs:match('^<Plug>.llma.*') or '') end
vim.fn.mkdir('doc') vim.uv.fs_copyfile(${JSON.stringify(join(PLUGIN, 'doc/llma.txt'))}, 'doc/llma.txt') vim.cmd.helptags('doc')`;
  const scratch = new Scratch();
  const names = inNeovim(lua, scratch).trim().split(/ +/);
  assert.ok(names.length > 40);
  for (const name of names) assert.ok(help.includes(name.startsWith('<') ? name : `:Llma ${name}`), name);
  assert.equal(readFileSync(join(PLUGIN, 'doc/tags'), 'utf8'), scratch.read('doc/tags'));
});

test('a stale edit is refused, even at version 0', () => {
  const lua = `vim.cmd.edit('a.py')
local at = { line = 0, character = 0 }
local function apply(version)
  local change = { textDocument = { uri = vim.uri_from_bufnr(0), version = version }, edits = { { range = { start = at, ['end'] = at }, newText = 'x' } } }
  io.write(tostring(require('llma.handlers')['workspace/applyEdit'](nil, { edit = { documentChanges = { change } } }).applied), ' ')
end
vim.lsp.util.buf_versions[vim.api.nvim_get_current_buf()] = 5
apply(0) apply(4) apply(5) io.write(vim.fn.getline(1))`;
  assert.equal(inNeovim(lua), 'false false true xdef f(text):');
});

test('a bad option and a missing server are named', () => {
  const lua = `require('llma').setup({ cmd = { 'no-such-llma' }, ghost = true, chat = { width = 'wide' } })
vim.cmd.edit('a.py') vim.cmd('Llma ask keep this') vim.cmd('Llma sesions')
io.write(table.concat(require('llma.notice').history, '\\n'), require('llma.chat.window').message())`;
  const said = inNeovim(lua);
  for (const part of [
    'no option "ghost"',
    '"chat.width" must be a number',
    '"no-such-llma" was not found',
    'did you mean "sessions"',
    'keep this',
  ])
    assert.ok(said.includes(part), `${part} in ${said}`);
});

test('findings are diagnostics, Fix is told of them, and the agent sees those of other servers', async () => {
  const finding = { line: 2, category: 'security', severity: 'error', message: 'eval is unsafe' };
  const fixed = files['a.py'].replace('eval', 'int');
  const { screen, keys, model, untilSaved } = await startPlugin({
    files,
    replies: [JSON.stringify([finding]), fixed, call('get_diagnostics'), 'Seen.'],
    init: 'vim.diagnostic.config({ virtual_text = true })',
  });
  await keys(':Llma review\r');
  await screen.until(/eval\(text\).*eval is unsafe/);
  await keys('j:Llma fix\r');
  await screen.until(/ga accept/);
  assert.match(JSON.stringify(model.requests[1].body), /eval is unsafe/);
  await keys(':Llma accept\r');
  await screen.until(/Accepted/);
  await keys(':w\r');
  await untilSaved('a.py', fixed);
  await keys(
    ":lua vim.diagnostic.set(vim.api.nvim_create_namespace('x'), 0, {{ lnum = 0, col = 0, message = 'from a linter' }})\r",
  );
  await keys(':Llma agent Look\r');
  await screen.until(/Seen\./);
  assert.match(JSON.stringify(model.requests.at(-1)!.body), /a\.py:1.*from a linter/);
});

test('the agent hears that nothing checks a file that has no other language server', async () => {
  const { screen, keys, model } = await startPlugin({
    files,
    replies: [call('get_diagnostics', { path: 'a.py' }), 'Seen.'],
  });
  await keys(':Llma agent Look\r');
  await screen.until(/Seen\.[\s\S]*No file changed/);
  assert.match(model.requests[1].body.messages.at(-1).content, /no syntax errors.\nNothing else checks/);
});

test('sessions, models and history are picked from lists, and the chat outlives a restart', async () => {
  const { screen, keys, model } = await startPlugin({
    files,
    replies: ['First answer.', 'Second answer.', 'Third answer.'],
    provider: { models: ['scripted', 'other'] },
  });
  const pick = async (command: string, label: string) => {
    await keys(`:Llma ${command}\r`);
    await screen.type(`${(await screen.until(new RegExp(`(\\d+): .*${label}`)))[1]}\r`);
  };
  await keys('vee:Llma ask First question\r');
  await screen.until(/First answer/);
  await pick('model', 'test/other');
  await keys(':Llma scratch\r');
  await screen.until(/^(?![\s\S]*First answer)[\s\S]*<C-s> send/);
  await keys('iSecond question\x13');
  await screen.until(/Second answer/);
  assert.equal(model.requests[1].body.model, 'other');
  await pick('sessions', 'First question');
  await screen.until(/First answer/);
  await pick('history', 'Second question');
  await screen.until(/Second answer/);
  await keys(':Llma restart\r');
  await screen.until(/Restarted/);
  await keys('iThird question\x13');
  await screen.until(/Second answer[\s\S]*Third answer/);
  await keys(':checkhealth llma\r');
  await screen.until(/OK llma \d.*runs as[\s\S]*OK test: 2 models/);
});

test('a question is answered by typing, and a turn that waits is stopped and undone', async () => {
  const write = (path: string) => call('write_file', { path, content: 'new\n' });
  const { screen, keys, model, scratch } = await startPlugin({
    files,
    replies: [
      call('ask_user', { question: 'Which colour?', options: ['red', 'blue'] }),
      write('b.txt'),
      write('c.txt'),
    ],
  });
  await keys(':Llma agent\rGo\x13');
  await screen.until(/Type your answer/);
  await screen.type('2\x13');
  await screen.until(/Approve\?.*b\.txt[\s\S]*ga approve/);
  await keys('ga');
  await screen.until(/Approve\?.*c\.txt/);
  await keys('gX');
  await screen.until(/Stopped\.[\s\S]*<C-s> send/);
  assert.match(JSON.stringify(model.requests[1].body.messages.at(-1)), /blue/);
  assert.deepEqual([scratch.exists('b.txt'), scratch.exists('c.txt')], [true, false]);
  await keys(':Llma undo\r');
  await until('the undo', () => !scratch.exists('b.txt'));
  await screen.until(/Undone: b\.txt/);
  await keys(':Llma redo \t\r');
  await screen.until(/Redone: b\.txt/);
  await keys(':Llma diff\r');
  await screen.until(/\+\+\+ b\/b\.txt/);
  await screen.type('q');
  await screen.until(/^(?![\s\S]*q closes)[\s\S]*Redone/);
  await keys(':Llma ask Explain @b.\t');
  await screen.until(/Explain @b\.txt/);
});

test('a message during a turn is queued, and a stopped turn continues with it', async () => {
  const { screen, keys, model } = await startPlugin({
    files,
    replies: [{ text: 'Thinking it over', hang: true }, 'En français.'],
  });
  await keys(':Llma ask\rExplain\x13');
  await screen.until(/Thinking it over/);
  await keys('iIn French\x13');
  await screen.until(/Queued[\s\S]*In French/);
  await keys('i/stop \x13');
  await screen.until(/Stopped/);
  await keys('i/continue \x13');
  await screen.until(/En français/);
  assert.match(model.requests[1].body.messages.at(-1).content, /In French$/);
});

test('the next edit is drawn, and Tab makes it', async () => {
  const text = (name: string, use: string) => `${name} = 1\nother = 2\nprint(${use})\n`;
  const { screen, keys, model, untilSaved } = await startPlugin({
    files: { 'a.py': text('old', 'old') },
    settings: { 'autocomplete.enabled': true, 'autocomplete.manualOnly': true },
  });
  model.fallback = text('new', 'new');
  await keys('cwnew');
  await keys(':Llma next-edit\r');
  await screen.until(/next edit: line 3[\s\S]*print\(new\)/);
  await screen.press('Tab');
  await keys(':w\r');
  await untilSaved('a.py', text('new', 'new'));
});

const SHOP = { 'a.py': 'def cost(): pass\n', 'b.py': 'from a import cost\n', 'c.py': 'import a\na.cost()\n' };

test('a change is finished file by file', async () => {
  const { screen, keys, scratch, untilSaved } = await startPlugin({ files: SHOP });
  await keys('wcwprice');
  await keys(':Llma finish\r');
  await screen.until(/cost became price[\s\S]*\+from a import price/);
  await keys('gx');
  await keys('ga');
  await untilSaved('c.py', 'import a\na.price()\n');
  assert.equal(scratch.read('b.py'), SHOP['b.py']);
  await screen.until(/Files changed: 1 of 2/);
});

test('Tab leads to the next edit in another file, and then makes it', async () => {
  const settings = { 'autocomplete.enabled': true, 'autocomplete.manualOnly': true };
  const { screen, keys, model, untilSaved } = await startPlugin({ files: SHOP, settings });
  model.fallback = '```\nfrom a import price\n```';
  await keys('wcwprice');
  // The first request may come before the index is whole.
  await keys(':Llma finish\r');
  await screen.until(/cost became price/);
  await keys('gX');
  await keys(':Llma next-edit\r');
  await screen.until(/next edit: b\.py, line 1/);
  await screen.press('Tab');
  await screen.until(/next edit: line 1/);
  await screen.press('Tab');
  await keys(':w\r');
  await untilSaved('b.py', 'from a import price\n');
});

test("the buffer's other language servers are asked for definitions", () => {
  const lua = `vim.cmd.edit('a.py')
local at = { line = 3, character = 0 }
local function server()
  local function request(method, _, answer)
    local capabilities = { typeDefinitionProvider = true }
    vim.schedule(function() answer(nil, method == 'initialize' and { capabilities = capabilities } or { uri = 'file:///t.py', range = { start = at } }) end)
    return true, 1
  end
  return { request = request, notify = function() return true end, is_closing = function() return false end, terminate = function() end }
end
vim.lsp.start({ name = 'other', cmd = server })
vim.wait(10000, function() return #vim.lsp.get_clients({ bufnr = 0 }) > 0 end)
local found
coroutine.wrap(function() found = require('llma.definitions').find({ uri = vim.uri_from_bufnr(0), position = { line = 1, character = 4 } }) end)()
vim.wait(10000, function() return found ~= nil end)
io.write(vim.json.encode(found))`;
  assert.deepEqual(JSON.parse(inNeovim(lua)), { locations: [{ uri: 'file:///t.py', line: 3 }] });
});

test('a workflow is picked, and its plan and patch are approved by key', async () => {
  const { screen, keys, model, untilSaved } = await startPlugin({ files });
  play(model, {
    planner: ['Write b.txt.'],
    code: [call('write_file', { path: 'b.txt', content: 'new\n' })],
  });
  await keys(':Llma workflow Write it\r');
  await screen.type(`${(await screen.until(/(\d+): quick-fix \(default\)/))[1]}\r`);
  await screen.until(/Write b\.txt\.[\s\S]*:Llma approve/);
  await keys('\\ly');
  await screen.until(/\+new[\s\S]*:Llma approve/);
  await keys('\\ly');
  await untilSaved('b.txt', 'new\n');
});

test('a new test file is previewed, and exists only once it is accepted', async () => {
  const tests = 'def test_f():\n    assert f("1") == 1\n';
  const { screen, keys, scratch, untilSaved } = await startPlugin({
    files,
    replies: [`\`\`\`py\n${tests}\`\`\``],
  });
  await keys(':Llma tests\r');
  await screen.until(/def test_f[\s\S]*ga accept/);
  assert.equal(scratch.exists('test_a.py'), false);
  await keys('\x17jga');
  await untilSaved('test_a.py', tests);
  await screen.until(/1 def test_f/);
});

test('the chat follows a long answer to its end, and does not keep Neovim open', async () => {
  const long = `${'A paragraph that wraps. '.repeat(8)}\n\n`.repeat(30);
  const init = "vim.api.nvim_create_autocmd('VimLeave', { command = 'call writefile([], \"left\")' })";
  const { screen, keys, untilSaved } = await startPlugin({
    files,
    replies: [`${long}First end.`, 'Second end.'],
    init,
  });
  await keys(':Llma ask One\r');
  await screen.until(/First end\.[\s\S]*tokens in[\s\S]*<C-s> send/);
  await keys(':bwipeout! llma://chat\r');
  await screen.until(/^(?![\s\S]*<C-s> send)/);
  await keys(':Llma ask Two\r');
  await screen.until(/First end\.[\s\S]*Second end\.[\s\S]*tokens in/);
  await keys(':q\r');
  await untilSaved('left', '');
});

test('an approval that came while the chat was scrolled up is shown before it can be given', async () => {
  const scrolled = gate();
  const long = Array.from({ length: 80 }, (_, index) => `line ${index}\n`).join('');
  const { screen, keys, scratch, model } = await startPlugin({
    files,
    replies: [
      { ...call('write_file', { path: 'b.txt', content: 'new\n' }), text: [long, scrolled.opened] },
      call('ask_user', { question: 'How many?', options: ['1', '3', '5'] }),
      'All done.',
    ],
  });
  await keys(':Llma agent\rGo\x13');
  await screen.until(/line 79/);
  await keys('\x17kgg');
  await screen.until(/line 1\b/);
  scrolled.open();
  await screen.until(/ga approve/);
  await keys('ga');
  await screen.until(/Approve\?.*b\.txt/);
  assert.equal(scratch.exists('b.txt'), false);
  await keys('ga');
  await screen.until(/Type your answer/);
  await keys('i3\x13');
  await screen.until(/All done/);
  assert.equal(model.requests[2].body.messages.at(-1).content, '3');
});

test('an export takes the place of no earlier one', () => {
  const lua = `require('llma.chat.state').session = 's'
require('llma.client').request = function(_, _, on_result)
  on_result({ sessionId = 's', mode = 'ask', document = { fileName = 'chat.md', markdown = 'new' } })
end
for _ = 1, 2 do require('llma.chat').send('/export', true) end
io.write(vim.fn.bufname(), ' ', vim.fn.bufexists('chat-2.md'), vim.fn.bufexists('chat.md'))`;
  assert.equal(inNeovim(lua, new Scratch({ 'chat.md': 'mine\n' })), 'chat-3.md 10');
});
