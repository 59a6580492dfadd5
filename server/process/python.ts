import type { Environment } from '../config/environment.ts';
import { withOwnPrograms } from './own-programs.ts';
import { which } from './which.ts';

export function findPython(environment: Environment): string | undefined {
  const { variables } = withOwnPrograms(environment);
  // By default, python.org's installer for Windows puts only its launcher on PATH.
  const launcher = process.platform === 'win32' ? which('py', variables) : undefined;
  return which('python3', variables) ?? which('python', variables) ?? launcher;
}
