import { extname } from 'node:path';
import type { FinishedChange, Proposal } from '../../../edits/edits.ts';
import { clip } from '../../../core/clipped-text.ts';
import { editTitle } from '../../../core/edit-action.ts';
import { messageOf, UserError } from '../../../core/errors.ts';
import { fenced, lineNumberAt, type Span, type TextEdit } from '../../../core/text.ts';
import type { Document } from '../documents.ts';
import { unlessStopped, withProgress } from '../progress.ts';
import type { RequestContext } from '../route.ts';
import { plainText } from '../transcript.ts';
import { ChangeReview } from './change-review.ts';
import { narrowed } from './layout.ts';
import { Page, type PageContent } from './page.ts';
import type { PageAction, PageKind, PageOrder } from './page-kind.ts';

interface Target {
  buffer: Document;
  span: Span;
}

const EXCERPT_CHARS = 1200;
const MOST_HUNK_ACTIONS = 6;

/** An edit from its typed instruction to the user's decision. One page serves each edit in turn. */
export class EditPage implements PageKind {
  readonly page: Page;
  #target: Target | undefined;
  #proposal: Proposal | undefined;
  #work: { stop: AbortController; title: string } | undefined;
  #instruction: string | undefined;
  #note = '';
  #review: ChangeReview | undefined;
  /** The file in which the user asked for the change that is under review. */
  #reviewedFrom = '';

  /** `goBack` returns the user to the code. */
  constructor(
    private readonly context: RequestContext,
    path: string,
    private readonly goBack: (uri: string) => Promise<void>,
  ) {
    this.page = new Page(path, () => this.#content());
  }

  begin(buffer: Document, span: Span): void {
    this.#work?.stop.abort();
    [this.#proposal, this.#work, this.#instruction, this.#note] = [undefined, undefined, undefined, ''];
    [this.#target, this.#review] = [{ buffer, span }, undefined];
    this.page.refresh();
  }

  review(change: FinishedChange, fromUri: string): void {
    this.#reviewedFrom = fromUri;
    this.#work?.stop.abort();
    [this.#proposal, this.#work, this.#target] = [undefined, undefined, undefined];
    this.#review = new ChangeReview(this.context.app, change);
    this.page.refresh();
  }

  /** Keeps the selection on its code while the user types in that file. */
  follow(before: Document, document: Document, edit: TextEdit): void {
    const target = this.#target;
    if (target?.buffer.uri !== before.uri || target.buffer.text !== before.text) return;
    this.#target = { buffer: document, span: spanAfter(target.span, before.text, edit) };
  }

  /** For the file that the proposal would change. */
  actionsIn({ path }: Document): PageAction[] {
    if (this.#review) return this.#review.actions(path);
    if (this.#work || this.#proposal?.change.base.path !== path) return [];
    const { proposalId: id, title } = this.#proposal;
    return [
      { title: `Show "${title}"`, command: 'llma.page.edit' },
      { title: `Accept "${title}"`, command: 'llma.page.accept', id },
      { title: `Reject "${title}"`, command: 'llma.page.reject', id },
    ];
  }

  actions(text: string): PageAction[] {
    if (this.#review) return this.#review.actions();
    if (this.#work) return [{ title: 'Stop', command: 'llma.page.stop' }];
    const hasDraft = this.page.draft(text).trim() !== '';
    if (!this.#proposal) {
      const title = !hasDraft && this.#instruction ? 'Run again' : 'Run';
      return this.#target ? [{ title, command: 'llma.page.send' }] : [];
    }
    const { proposalId: id, change } = this.#proposal;
    const hunks = change.edits.length > 1 ? change.edits.slice(0, MOST_HUNK_ACTIONS) : [];
    return [
      ...(hasDraft ? [{ title: 'Refine', command: 'llma.page.send' } as const] : []),
      { title: 'Reject', command: 'llma.page.reject', id },
      { title: 'Accept', command: 'llma.page.accept', id },
      ...hunks.map(
        ({ start }, index): PageAction => ({
          title: `Accept only the change at line ${lineNumberAt(change.base.text ?? '', start)}`,
          command: 'llma.page.accept',
          id: `${id}#${index}`,
        }),
      ),
    ];
  }

  async run({ command, id, text }: PageOrder): Promise<void> {
    if (command === 'llma.page.stop') return this.#work?.stop.abort();
    if (this.#work) throw new UserError('The edit is still being made; wait for it, or choose Stop.');
    const review = this.#review;
    if (review && command !== 'llma.page.send') {
      await review.decide(command === 'llma.page.accept', id).finally(() => this.page.refresh());
      if (review.isOver && text !== undefined) await this.goBack(this.#reviewedFrom);
      return;
    }
    if (command !== 'llma.page.send')
      return this.#resolve(command === 'llma.page.accept', id, text !== undefined);
    const instruction = this.page.draft(text).trim() || (this.#proposal ? '' : this.#instruction);
    if (!instruction) throw new UserError('Type an instruction below the line first.');
    const proposed = this.propose(instruction);
    if (text !== undefined) this.page.clearDraft(text);
    await proposed;
  }

  /** Refines the proposal, if there is one. */
  propose(instruction: string): Promise<void> {
    const target = this.#target;
    if (!target) throw new UserError('Select some code and choose "llma: Edit…" first.');
    const work = { stop: new AbortController(), title: editTitle({ instruction }) };
    [this.#work, this.#instruction, this.#note] = [work, instruction, ''];
    this.page.refresh();
    return this.#ask(target, instruction, work).finally(() => {
      if (this.#work === work) this.#work = undefined;
      this.page.refresh();
    });
  }

  async #ask(
    target: Target,
    instruction: string,
    { stop, title }: { stop: AbortController; title: string },
  ): Promise<void> {
    const { app } = this.context;
    const earlier = this.#proposal;
    const asked = withProgress({ ...this.context, signal: stop.signal }, { title }, async (work) => {
      const edits = await app.edits();
      const proposal = await (earlier
        ? edits.refine(earlier.proposalId, instruction, work)
        : edits.propose({ ...target, instruction }, work));
      work.signal.throwIfAborted();
      this.#proposal = proposal;
      app.host.notify(
        'info',
        `${title}: +${proposal.preview.added} −${proposal.preview.removed}. Accept or Reject it.`,
      );
    });
    await unlessStopped(asked).catch((error: unknown) => {
      this.#note = `**"${title}" failed.** ${messageOf(error)}`;
      throw error;
    });
  }

  async #resolve(accepts: boolean, about: string | undefined, isOnPage: boolean): Promise<void> {
    const [id, hunk] = about?.split('#') ?? [];
    const proposal = this.#proposal;
    if (!proposal || (id ?? proposal.proposalId) !== proposal.proposalId)
      throw new UserError('No edit is waiting for an answer.');
    const { app } = this.context;
    this.#proposal = undefined;
    if (isOnPage && this.#target) await this.goBack(this.#target.buffer.uri);
    const edits = await app.edits();
    const { applied, reason } = await edits.resolve(
      proposal.proposalId,
      accepts && (hunk ? [Number(hunk)] : true),
    );
    if (edits.open().some(({ proposalId }) => proposalId === proposal.proposalId)) this.#proposal = proposal;
    if (applied) this.#instruction = undefined;
    this.#note = reason ?? `${applied ? 'Accepted' : 'Rejected'}: ${proposal.title}.`;
    app.host.notify(reason ? 'warning' : 'info', this.#note);
    this.page.refresh();
  }

  #content(): PageContent {
    if (this.#review) return { body: plainText(this.#review.markdown()) };
    if (!this.#target) return { body: '# llma edit' };
    const { buffer, span } = this.#target;
    const [from, to] = [span.start, Math.max(span.start, span.end - 1)].map((at) =>
      lineNumberAt(buffer.text, at),
    );
    const name = this.context.app.projectOf(buffer).workspace.policy.nameOf(buffer.path);
    const code = buffer.text.slice(span.start, span.end);
    const proposal = this.#proposal;
    const shown = proposal
      ? `**${proposal.title}**\n\n${fenced(proposal.preview.diff, 'diff')}`
      : code && fenced(clip(code, EXCERPT_CHARS), extname(name).slice(1));
    const question = code ? 'How should this change?' : 'What should be written here?';
    const next = proposal
      ? '**Accept** or **Reject** it in the code actions, or type what to change and choose **Refine**.'
      : `${question} Type it, then choose **Run** among the code actions.`;
    const parts = [
      `# llma edit: ${name}:${from}${to === from ? '' : `-${to}`}`,
      shown,
      this.#note,
      this.#work ? `Working on "${this.#work.title}"…` : next,
    ];
    return { body: plainText(parts.filter(Boolean).join('\n\n')) };
  }
}

/** Typing at either end stays outside the span. */
function spanAfter({ start, end }: Span, before: string, change: TextEdit): Span {
  const edit = narrowed(before, change);
  const [shift, editEnd] = [edit.text.length - (edit.end - edit.start), edit.start + edit.text.length];
  const from = edit.end <= start ? start + shift : Math.min(start, edit.start);
  const to = edit.start >= end ? end : edit.end <= end ? end + shift : editEnd;
  return { start: from, end: Math.max(from, to) };
}
