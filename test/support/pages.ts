import { readFileSync } from 'node:fs';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { DIVIDER } from '../../server/frontends/lsp/pages/layout.ts';
import type { FakeBuffer } from './fake-buffer.ts';
import { type FakeEditor, startEditor } from './fake-editor.ts';
import { until } from './test.ts';

/** A page in the fake editor, used as a person would. */
export class FakePage {
  constructor(
    readonly editor: FakeEditor,
    readonly buffer: FakeBuffer,
  ) {}

  static open(editor: FakeEditor, uri: string) {
    return new FakePage(editor, editor.open(uri, readFileSync(fileURLToPath(uri), 'utf8')));
  }

  get draft() {
    return this.buffer.text.split(`${DIVIDER}\n`)[1].replace(/\n$/, '');
  }

  type(text: string) {
    this.buffer.type(text, this.buffer.text.length - 1);
  }

  async titles() {
    return (await this.editor.codeActions(this.buffer)).map(({ title }) => title.replace('llma: ', ''));
  }

  choose(title: RegExp) {
    return this.editor.runAction(this.buffer, title);
  }

  async send(text: string, action = /Send|Run|Refine/) {
    this.type(text);
    await this.choose(action);
    await until('the draft to be cleared', () => this.draft === '');
  }

  async until(pattern: RegExp) {
    await until(String(pattern), () => pattern.test(this.buffer.text)).catch(() => {
      throw new Error(`The page never showed ${pattern}:\n${this.buffer.text}`);
    });
  }

  /** Until no turn runs. */
  async settled(pattern: RegExp) {
    await this.until(new RegExp(`${pattern.source}[\\s\\S]*(?<!working…|for you)\`\\n─`));
  }
}

/** An editor with no plugin, in which `action` has been chosen in `a.py`. `source` may mark a selection. */
export async function startOnPage(
  action: RegExp,
  source: string,
  options: Parameters<typeof startEditor>[0] = {},
) {
  const started = await startEditor({ editor: 'helix', extensions: false, ...options });
  const { editor, scratch } = started;
  editor.handlers['window/showDocument'] = () => ({ success: true });
  const code = editor.open('a.py', source);
  scratch.write('a.py', code.text);
  await editor.runAction(code, action);
  const uri: string = await until('the page', () => {
    const path = /is in (.*)/.exec(editor.messages.join('\n'))?.[1];
    return editor.all('window/showDocument')[0]?.uri ?? (path && pathToFileURL(path).href);
  });
  return { ...started, code, uri, open: (where = editor) => FakePage.open(where, uri) };
}
