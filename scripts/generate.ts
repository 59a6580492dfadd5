// Rewrites everything that is derived from the schemas. `test/generated.test.ts` fails until this has run.
import { writeFileSync } from 'node:fs';
import { generatedFiles } from './reference/index.ts';

for (const [path, content] of Object.entries(generatedFiles('.'))) writeFileSync(path, content);
