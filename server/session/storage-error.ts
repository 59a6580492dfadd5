import { dirname } from 'node:path';
import { codeOf, messageOf, UserError } from '../core/errors.ts';

const FULL = ['ENOSPC', 'EDQUOT', 'EFBIG'];

/** Says why a session could not be written, and what to do. */
export function storageError(error: unknown, path: string): UserError {
  const code = codeOf(error);
  return new UserError(
    FULL.includes(code ?? '')
      ? `The session cannot be saved because the disk is full (${code}); free some space for ${dirname(path)}, then go on. Earlier messages are safe.`
      : `The session cannot be saved (${code ?? messageOf(error)}); check that ${dirname(path)} is a folder that you can write to.`,
  );
}
