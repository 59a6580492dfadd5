// Lists where an old name stands outside its own language: in documents, templates and settings.
import type { Kin } from '../../symbols/kin.ts';
import { familyOf } from '../../syntax/grammars.ts';
import { offsetsOf } from '../../syntax/words.ts';
import { searchFiles } from '../../workspace/search.ts';
import type { Search } from './plan.ts';

const MOST_SEARCHED = 2000;
const MOST_FILES = 20;
/** These tell of the past, in which the old name was right. */
const HISTORY = /(^|\/)(change(s|log)|history|news|release[-_ ]?notes)[^/]*(\/|$)/i;

/** Only for a rare name, since a plain word means something else in prose. */
export async function listMentions(
  { workspace, environment, plan, signal }: Search,
  { target, scope, isDistinctive }: Kin,
): Promise<void> {
  if (!isDistinctive) return;
  const pattern = target.name.replace(/[$?]/g, '\\$&');
  const matches = await searchFiles(workspace, environment, {
    pattern,
    firstOnly: true,
    maxMatches: MOST_SEARCHED,
    signal,
  });
  const others = matches.filter(({ name }) => familyOf(name) !== scope.family && !HISTORY.test(name));
  for (const { name } of others.slice(0, MOST_FILES)) {
    const file = await workspace.readExisting(name).catch(() => undefined);
    if (!file) continue;
    for (const offset of offsetsOf(target.name, file.text))
      plan.of(file)?.doubt(offset, 'It is in a file of another kind.');
  }
}
