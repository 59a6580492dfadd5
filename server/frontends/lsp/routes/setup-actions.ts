import { existsSync } from 'node:fs';
import type { CodeAction } from 'vscode-languageserver/node';
import { unlessAborted } from '../../../core/async.ts';
import { localSetupFile } from '../../../local/local-setup.ts';
import type { ActionSource } from '../action-source.ts';
import type { Client } from '../client.ts';
import { setUpInEditor } from '../local-setup.ts';
import { unlessStopped } from '../progress.ts';

const waiting = new WeakMap<Client, { question: string; answer(yes: boolean): void }>();

/** While there is no model, any editor can set the local one up. Consent is an action too, with "no" first. */
export const setupActions: ActionSource = {
  actions(document, _, { app, client }) {
    const action = (name: string, ...args: boolean[]): CodeAction => {
      const title = `llma: ${name}`;
      // Helix sorts by kind, and an answer belongs at the top.
      const kind = args.length > 0 ? 'quickfix' : 'refactor';
      return { title, kind, command: { title, command: 'llma.setup', arguments: args } };
    };
    const question = waiting.get(client)?.question;
    if (question) return [action(`Setup: ${question} No`, false), action(`Setup: ${question} Yes`, true)];
    const hasProvider = Object.keys(app.projectOf(document).settings().providers).length > 0;
    return hasProvider || existsSync(localSetupFile(app.environment).path)
      ? []
      : [action('Set up a local model…')];
  },
  commands: {
    'llma.setup'([answer], context) {
      const { app, client } = context;
      if (answer !== undefined) return waiting.get(client)?.answer(answer === true);
      const done = setUpInEditor(context, {
        confirm({ question, detail }, signal) {
          const answered = new Promise<boolean>((resolve) =>
            waiting.set(client, { question, answer: resolve }),
          );
          app.host.notify('info', askingMessage(question, detail));
          return unlessAborted(answered, signal).finally(() => waiting.delete(client));
        },
      });
      return unlessStopped(done.then(({ message }) => app.host.notify('info', message)));
    },
  },
};

/** Editors cut a long message short, so the question comes first, then what it is about, and earlier remarks last. */
function askingMessage(question: string, detail: string): string {
  const remarks = detail
    .replace(/:\n +- /, ' ')
    .replace(/\n +- /g, '; ')
    .split('\n');
  const subject = remarks.pop()?.replace(/\.?$/, '.');
  return ['Answer in the code actions:', question, subject, ...remarks].join(' ');
}
