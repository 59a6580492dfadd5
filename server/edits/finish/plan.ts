// What finishing a change will do in each file: certain edits, places for the model, and places for the user.
import type { Environment } from '../../config/environment.ts';
import type { FileText } from '../../core/change-set.ts';
import { lineEndAt, lineStartAt, type Span, type TextEdit } from '../../core/text.ts';
import type { SymbolTable } from '../../symbols/symbol-table.ts';
import type { Workspace } from '../../workspace/workspace.ts';

export interface Search {
  workspace: Workspace;
  environment: Environment;
  /** With the changed file as the project still expects it. */
  table: SymbolTable;
  plan: Plan;
  /** Whether this code is missing from an earlier version of the file. */
  wasEdited(path: string, code: string): Promise<boolean>;
  signal: AbortSignal;
}

export interface Rewrite extends Span {
  instructions: string[];
  /** Why the code that the model wrote for it will not do. */
  faultIn?: (code: string) => string | undefined;
}

export interface Doubt {
  offset: number;
  reason: string;
}

export class FilePlan {
  readonly edits: TextEdit[] = [];
  readonly rewrites: Rewrite[] = [];
  readonly doubts: Doubt[] = [];

  constructor(readonly file: FileText & { text: string }) {}

  /** All of them or none, since half of a call's arguments is worse than a note. */
  edit(...edits: TextEdit[]): void {
    const isKnown = (edit: TextEdit): boolean =>
      this.edits.some(
        ({ start, end, text }) => start === edit.start && end === edit.end && text === edit.text,
      );
    const fresh = edits.filter((edit) => !isKnown(edit));
    const clash = fresh.find((edit) =>
      this.edits.some(({ start, end }) => edit.start < end && start < edit.end),
    );
    if (clash) this.doubt(clash.start, 'It lies inside another change.');
    else this.edits.push(...fresh);
  }

  /** The model gets whole lines, and each line once. */
  rewrite({ start, end }: Span, instruction: string, faultIn?: Rewrite['faultIn']): void {
    const { text } = this.file;
    const added: Rewrite = {
      start: lineStartAt(text, start),
      end: lineEndAt(text, end),
      instructions: [instruction],
      faultIn,
    };
    for (const known of this.rewrites.filter(
      (other) => other.start <= added.end && added.start <= other.end,
    )) {
      this.rewrites.splice(this.rewrites.indexOf(known), 1);
      added.start = Math.min(added.start, known.start);
      added.end = Math.max(added.end, known.end);
      added.instructions = [...new Set([...known.instructions, ...added.instructions])];
      added.faultIn ??= known.faultIn;
    }
    this.rewrites.push(added);
  }

  doubt(offset: number, reason: string): void {
    this.doubts.push({ offset, reason });
  }
}

export class Plan {
  readonly files = new Map<string, FilePlan>();

  get isEmpty(): boolean {
    return [...this.files.values()].every(
      ({ edits, rewrites, doubts }) => edits.length + rewrites.length + doubts.length === 0,
    );
  }

  /** Undefined when the file was read twice and changed in between. */
  of(file: FilePlan['file']): FilePlan | undefined {
    const plan = this.files.get(file.name) ?? new FilePlan(file);
    this.files.set(file.name, plan);
    return plan.file.text === file.text ? plan : undefined;
  }
}
