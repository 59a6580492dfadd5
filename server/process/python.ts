import type { Environment } from '../config/environment.ts';
import { withOwnPrograms } from './own-programs.ts';
import { which } from './which.ts';

export function findPython(environment: Environment): string | undefined {
  const { variables } = withOwnPrograms(environment);
  return which('python3', variables) ?? which('python', variables);
}
