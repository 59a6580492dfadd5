import { delimiter, join } from 'node:path';
import type { Environment } from '../config/environment.ts';

const PACKAGES = ['python', 'bubblewrap'];

/** The same environment, with the Python and the sandbox that `llma setup` may have installed at the end of `PATH`. */
export function withOwnPrograms(environment: Environment): Environment {
  const { dataDir, variables } = environment;
  const folders = PACKAGES.map((name) =>
    join(dataDir, 'programs', name, process.platform === 'win32' ? '' : 'bin'),
  );
  const PATH = [variables.PATH ?? variables.Path ?? '', ...folders].join(delimiter);
  return { ...environment, variables: { ...variables, PATH } };
}
