// `npm run bench`: completion's benchmark, which takes the arguments, then every other that needs no model.
import { spawnSync } from 'node:child_process';
import manifest from '../package.json' with { type: 'json' };

const FIRST = 'bench:completion';
const others = Object.keys(manifest.scripts).filter(
  (name) => name.startsWith('bench:') && !name.endsWith(':model') && name !== FIRST,
);

for (const [name = '', ...args] of [[FIRST, ...process.argv.slice(2)], ...others.map((other) => [other])]) {
  console.log(`\n## ${name}\n`);
  const options = { stdio: 'inherit', shell: process.platform === 'win32' } as const;
  if (spawnSync('npm', ['run', '-s', name, '--', ...args], options).status !== 0) process.exitCode = 1;
}
