// What the edit page shows for "Finish this change": a diff for each file, each to accept or reject.
import type { App } from '../../../app/app.ts';
import { UserError } from '../../../core/errors.ts';
import { fenced } from '../../../core/text.ts';
import type { FinishedChange, Proposal } from '../../../edits/edits.ts';
import type { PageAction } from './page-kind.ts';

/** Their actions fill Helix's ten rows. The next files take the places of decided ones. */
const MOST_FILES_IN_MENU = 4;

export class ChangeReview {
  readonly #outcomes = new Map<Proposal, string>();

  constructor(
    private readonly app: App,
    private readonly change: FinishedChange,
  ) {}

  /** Nothing is left on the page for the user to decide or to look at. */
  get isOver(): boolean {
    return this.#waiting().length === 0 && this.change.unsure.length === 0;
  }

  /** With `path`, for that file and not for the page. */
  actions(path?: string): PageAction[] {
    const waiting = this.#waiting();
    const forFile = ({ proposalId: id, change: { base } }: Proposal): PageAction[] => [
      { title: `Reject ${base.name}`, command: 'llma.page.reject', id },
      { title: `Accept ${base.name}`, command: 'llma.page.accept', id },
    ];
    if (path !== undefined) {
      const own = waiting.filter(({ change }) => change.base.path === path).flatMap(forFile);
      return waiting.length > 0
        ? [{ title: `Show "${this.change.title}"`, command: 'llma.page.edit' }, ...own]
        : [];
    }
    const id = `all ${this.change.files[0]?.proposalId}`;
    const forAll: PageAction[] = [
      { title: `Reject all ${waiting.length} files`, command: 'llma.page.reject', id },
      { title: `Accept all ${waiting.length} files`, command: 'llma.page.accept', id },
    ];
    return [...(waiting.length > 1 ? forAll : []), ...waiting.slice(0, MOST_FILES_IN_MENU).flatMap(forFile)];
  }

  /** Without `id`, it decides every file that waits. */
  async decide(accepts: boolean, id: string | undefined): Promise<void> {
    const isForAll = id === undefined || id === `all ${this.change.files[0]?.proposalId}`;
    const chosen = this.#waiting().filter(({ proposalId }) => isForAll || proposalId === id);
    if (chosen.length === 0) throw new UserError('No edit is waiting for an answer.');
    const edits = await this.app.edits();
    const reasons: string[] = [];
    for (const proposal of chosen) {
      const { applied, reason } = await edits.resolve(proposal.proposalId, accepts);
      if (reason) reasons.push(reason);
      if (!edits.open().some(({ proposalId }) => proposalId === proposal.proposalId))
        this.#outcomes.set(proposal, reason ?? (applied ? 'Accepted.' : 'Rejected.'));
    }
    const summary = `${accepts ? 'Accepted' : 'Rejected'}: ${chosen.map(({ change }) => change.base.name).join(', ')}.`;
    this.app.host.notify(reasons.length > 0 ? 'warning' : 'info', reasons.join(' ') || summary);
  }

  markdown(): string {
    const { title, files, unsure } = this.change;
    const listed = unsure.map(({ name, line, code, reason }) => `${name}:${line}: ${reason}\n    ${code}`);
    return [
      `# llma edit: ${title}`,
      ...files.map(
        (file) =>
          `## ${file.change.base.name}\n\n${this.#outcomes.get(file) ?? fenced(file.preview.diff, 'diff')}`,
      ),
      ...(unsure.length > 0
        ? [`## Not changed; look at these yourself\n\n${fenced(listed.join('\n'))}`]
        : []),
      ...(this.#waiting().length > 0
        ? ['**Accept** or **Reject** each file, or all of them, in the code actions.']
        : []),
    ].join('\n\n');
  }

  #waiting(): Proposal[] {
    return this.change.files.filter((file) => !this.#outcomes.has(file));
  }
}
