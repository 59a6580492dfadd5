import { UserError } from '../../core/errors.ts';
import { oneLine } from '../../core/text.ts';
import type { Presenter } from './presenter.ts';
import type { RequestContext } from './route.ts';

const MESSAGE_CHARS = 400;

/** With standard LSP alone: a proposal is applied as one undo step, and a report is saved and announced. */
export function standardPresenter({ app, client }: RequestContext): Presenter {
  return {
    askInstruction() {
      throw new UserError(
        'This editor cannot ask for an instruction; pass one to the llma.edit command, or run "llma edit".',
      );
    },
    async showProposal({ proposalId, title, change, preview }) {
      const { applied, reason } = await (await app.edits()).resolve(proposalId, true);
      if (reason) return app.host.notify(applied ? 'warning' : 'error', reason);
      const { path, name } = change.base;
      const where = client.documents.atPath(path) ? `in ${name}; undo takes it back` : `saved in ${name}`;
      app.host.notify('info', `${title}: +${preview.added} −${preview.removed} ${where}.`);
    },
    // Opening it now would steal the focus from a user who has gone on typing.
    async showReport({ kind, title, summary, markdown }) {
      const { saveReport } = await import('../../app/reports.ts');
      const path = await saveReport(app.environment, kind, markdown);
      app.host.notify('info', `${title}: ${oneLine(summary, MESSAGE_CHARS)} In full: ${path}`);
    },
  };
}
