// What the log shows of the work, beside what the workers say of it.
import type { Crew } from '../crew.ts';

const LISTED_FILES = 30;

/** One sentence on the files that were changed after event `seq`, and not undone. */
export function changesSince({ journal, workspace }: Crew, seq: number): string {
  const events = journal.allEvents().filter((event) => event.seq > seq);
  const undone = new Set(events.flatMap((event) => (event.type === 'undo' ? event.undoneTurnId : [])));
  const paths = events.flatMap((event) =>
    event.type === 'changes' && !undone.has(event.turnId) ? event.paths : [],
  );
  const names = [...new Set(paths)].map((path) => `\`${workspace.policy.nameOf(path)}\``);
  if (names.length === 0) return '**llma saw no file change.**';
  const rest = names.length > LISTED_FILES ? ` and ${names.length - LISTED_FILES} more` : '';
  return `Changed: ${names.slice(0, LISTED_FILES).join(', ')}${rest}.`;
}

/** Whether a reviewer looked at anything itself after event `seq`. */
export function hasReviewerLooked({ journal }: Crew, seq: number): boolean {
  return journal
    .allEvents()
    .some(
      (event) =>
        event.seq > seq && event.type === 'tool-start' && event.workerId?.startsWith('plan-reviewer'),
    );
}
