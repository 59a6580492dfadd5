import { randomUUID } from 'node:crypto';
import { type ChangePreview, type FileChange, previewOf } from '../core/change-set.ts';
import { messageOf, UserError } from '../core/errors.ts';
import type { OpenBuffer } from '../core/host.ts';
import type { Span } from '../core/text.ts';
import { rewrite } from '../edits/rewrite.ts';
import { applyChangeSet } from '../workspace/write.ts';
import type { Project, Projects } from './project.ts';

export interface Proposal {
  proposalId: string;
  project: Project;
  change: FileChange;
  preview: ChangePreview;
}

export interface Resolution {
  applied: boolean;
  reason?: string;
}

/** Proposed edits, from the instruction to the user's decision. */
export class Edits {
  readonly #open = new Map<string, Proposal>();

  constructor(private readonly projects: Projects) {}

  async propose(buffer: OpenBuffer, span: Span, instruction: string, signal: AbortSignal): Promise<Proposal> {
    const project = this.projects.projectOf(buffer);
    const file = project.workspace.textOf(buffer);
    const change = await rewrite(await project.model(undefined, signal), { file, span, instruction }, signal);
    const proposal = {
      proposalId: randomUUID(),
      project,
      change,
      preview: previewOf({ label: instruction, files: [change] }),
    };
    this.#open.set(proposal.proposalId, proposal);
    return proposal;
  }

  /** `accept` is all, none, or the indexes of hunks. */
  async resolve(proposalId: string, accept: boolean | number[]): Promise<Resolution> {
    const proposal = this.#open.get(proposalId);
    if (!proposal) throw new UserError(`There is no open proposal "${proposalId}".`);
    this.#open.delete(proposalId);
    const edits = proposal.change.edits.filter((_, index) =>
      Array.isArray(accept) ? accept.includes(index) : accept,
    );
    if (edits.length === 0) return { applied: false };
    try {
      await applyChangeSet(proposal.project.workspace, {
        label: 'llma edit',
        files: [{ ...proposal.change, edits }],
      });
      return { applied: true };
    } catch (error) {
      return { applied: false, reason: messageOf(error) };
    }
  }
}
