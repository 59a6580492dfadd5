// A turn's changes, for the review. They are in the files already, so to reject a file is to undo it.
import type { Actions } from '../../shared/messages.ts';
import { fileAt } from '../chat/links.ts';
import type { Server } from '../server.ts';
import type { Change, ChangedFile } from './change-list.ts';
import { fileSides } from './diff-viewer.ts';

const DOUBT = 'It changed while a command ran, perhaps not by that command.';

export async function turnChange(
  server: Server,
  { sessionId, turnId, undone, folder }: Parameters<Actions['reviewTurn']>[0],
): Promise<Change> {
  const { files } = await server.request('llma/session/changes', { sessionId, turnId });
  if (files.length === 0) throw new Error('There are no changes to show.');
  // With every file undone, there is the opposite to decide: which to bring back.
  const isApplied = files.some(({ path }) => !undone.includes(path));
  const changedFile = async ({ path, diff }: (typeof files)[number]): Promise<ChangedFile> => ({
    ...(await fileSides(fileAt(path, folder), diff, !undone.includes(path))),
    name: path,
    decision: isApplied && undone.includes(path) ? 'rejected' : undefined,
    async decide(accept) {
      if (accept === isApplied) return;
      const method = accept ? 'llma/session/redo' : 'llma/session/undo';
      const { kept, unrestorable, message } = await server.request(method, {
        sessionId,
        turnId,
        paths: [path],
      });
      if (kept.length + unrestorable.length > 0) throw new Error(message);
    },
  });
  return {
    title: "The turn's changes",
    isApplied,
    files: await Promise.all(files.map(changedFile)),
    unsure: files.flatMap(({ path, doubtful }) =>
      doubtful ? { uri: fileAt(path, folder), name: path, reason: DOUBT } : [],
    ),
  };
}
