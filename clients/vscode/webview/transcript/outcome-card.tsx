// The end of an agent's turn: the server's line of fact, the changed files, their diff, Undo and Redo.
import type { JSX } from 'preact';
import { useContext } from 'preact/hooks';
import type { ItemOf } from '../../shared/protocol.ts';
import { act, report, request } from '../bridge.ts';
import { Button, Icon, IconButton } from '../components/controls.tsx';
import { FolderContext, Link, Markdown } from '../components/markdown.tsx';
import { baseName, counted } from '../format.ts';

const LISTED_FILES = 8;

interface OutcomeProps {
  sessionId: string;
  turn: ItemOf<'turn'>;
  canUndo: boolean;
}

export function OutcomeCard({ sessionId, turn, canUndo }: OutcomeProps): JSX.Element | null {
  const folder = useContext(FolderContext);
  const { changed, outcome, turnId, undone = [] } = turn;
  const isUndone = turn.undo === 'undone';
  if (!outcome && changed.length === 0) return null;
  // A turn from an earlier release has no outcome, only the paths that it touched.
  const files = outcome?.files ?? changed;
  const line = isUndone ? 'Undone' : (outcome?.text ?? `${counted(files.length, 'file')} changed`);
  const restore = (method: 'llma/session/undo' | 'llma/session/redo', paths?: string[]) => (): void =>
    void request(method, { sessionId, turnId, paths })
      .then(({ restored, kept, message }) => restored.length + kept.length === 0 && act('showError', message))
      .catch(report);
  const review = (): void =>
    act('reviewTurn', { sessionId, turnId, undone: isUndone ? [...files] : undone, folder });
  return (
    <div class="card changes">
      <header>
        <Icon {...iconOf(turn, files)} />
        <div class="grow">
          <Markdown text={line} />
        </div>
      </header>
      {!isUndone && files.length > 0 && (
        <div class="chips">
          {files.slice(0, LISTED_FILES).map((file) => (
            <span key={file} class={undone.includes(file) ? 'changed-file undone' : 'changed-file'}>
              <Link target={file}>{baseName(file)}</Link>
              {canUndo && files.length > 1 && (
                <IconButton
                  icon={undone.includes(file) ? 'redo' : 'discard'}
                  label={`${undone.includes(file) ? 'Redo' : 'Undo'} ${baseName(file)}`}
                  onClick={restore(undone.includes(file) ? 'llma/session/redo' : 'llma/session/undo', [file])}
                />
              )}
            </span>
          ))}
          {files.length > LISTED_FILES && <span class="muted">and {files.length - LISTED_FILES} more</span>}
        </div>
      )}
      {turn.undo && (
        <div class="buttons">
          <Button onClick={review}>Show the changes</Button>
          {canUndo && (
            <Button onClick={restore(isUndone ? 'llma/session/redo' : 'llma/session/undo')}>
              {isUndone ? 'Redo' : 'Undo'}
            </Button>
          )}
        </div>
      )}
    </div>
  );
}

function iconOf(
  { undo, outcome }: ItemOf<'turn'>,
  files: readonly string[],
): { name: string; class?: string } {
  const check = outcome?.check;
  if (undo === 'undone') return { name: 'discard' };
  if (!check || check.stale || check.masked) return { name: files.length > 0 ? 'diff-multiple' : 'info' };
  return check.passed ? { name: 'pass', class: 'status done' } : { name: 'error', class: 'status error' };
}
