// Works out what the user changed, and plans every place that must follow. It calls no model.
import type { FileText } from '../../core/change-set.ts';
import { UserError } from '../../core/errors.ts';
import { LIMITS } from '../../core/limits.ts';
import { lineEndingOf, lineNumberAt, lineStartAt, splitLines, withLineEnding } from '../../core/text.ts';
import type { Project } from '../../project/project.ts';
import { symbolIndexOf } from '../../symbols/symbol-index.ts';
import { isType } from '../../symbols/symbol-table.ts';
import { grammarOf } from '../../syntax/grammars.ts';
import { enclosingBlock, referencesOf } from '../../syntax/outline.ts';
import { toLf } from '../line-endings.ts';
import { earlierTexts } from './earlier-texts.ts';
import { followAddition, followEnum } from './additions.ts';
import { counterparts } from './arguments.ts';
import { asExpected, type Change, changesAt, changesBetween, describe } from './changes.ts';
import { followUses } from './follow-uses.ts';
import { followLocal, wordReplacedAt } from './locals.ts';
import { Plan, type Search } from './plan.ts';

export interface Found {
  title: string;
  plan: Plan;
  /** False when a part of the project is not indexed. */
  isComplete: boolean;
}

/** Of the file's earlier texts, the first that leaves work to do is taken. */
export async function findPlaces(
  project: Project,
  {
    file,
    offset,
    original,
  }: { file: FileText & { text: string }; offset: number; original: string | undefined },
  signal: AbortSignal,
): Promise<Found> {
  const { workspace, shared } = project;
  const { name, text } = file;
  const wasEdited = async (path: string, code: string): Promise<boolean> => {
    for await (const old of earlierTexts(project, path, undefined, signal))
      if (!toLf(old).includes(toLf(code))) return true;
    return false;
  };
  if (!grammarOf(name)) throw new UserError(`llma cannot parse ${name}, so it cannot follow a change in it.`);
  const index = symbolIndexOf(workspace, shared.environment);
  const table = await index.table({ waitMs: LIMITS.indexSeconds.value * 1000, near: name, signal });
  const isComplete = table.project.isComplete && table.project.leftOut === 0;
  const entry = await index.entryOf(name, text);
  if (!entry) throw new UserError(`${name} could not be parsed.`);
  const line = lineNumberAt(text, offset);
  let title: string | undefined;
  for await (const written of earlierTexts(project, file.path, original, signal)) {
    const before = withLineEnding(written, lineEndingOf(text));
    const was = before === text ? undefined : await index.entryOf(name, before);
    if (!was) continue;
    const all = changesBetween({ entry: was, text: before }, { entry, text });
    const plan = new Plan();
    const local = all.some(({ now }) => now?.startLine === line)
      ? undefined
      : await localRenamed(plan, file, before, offset);
    if (local && !plan.isEmpty) return { title: local, plan, isComplete: true };
    const changes = changesAt(all, line, { entry, text });
    const search = {
      workspace,
      environment: shared.environment,
      table: table.with(asExpected({ entry, text }, all)),
      plan,
      wasEdited,
      signal,
    };
    for (const change of changes) await follow(search, change, file);
    const summary = changes.slice(0, 2).map(describe).join('; ') + (changes.length > 2 ? '; …' : '');
    if (!plan.isEmpty) return { title: summary, plan, isComplete };
    title ||= summary;
  }
  throw new UserError(
    title
      ? `${title}, and no other place needs a change.`
      : `llma sees no changed signature, name, field or enum in ${name}. Make the change first, and leave the cursor on it.`,
  );
}

async function follow(
  search: Search,
  { old, now }: Change,
  file: FileText & { text: string },
): Promise<void> {
  if (!old) return now && followAddition(search, now, file.text);
  await followUses(search, old, now);
  if (now && isType(now) && old.rest) {
    const values = old.rest.split(',');
    const added = now.rest.split(',').filter((value) => value && !values.includes(value));
    await followEnum(search, { name: now.name, file: file.name, values, added });
  }
  const own = search.plan.of(file);
  if (!own || !old.header || !now?.header) return;
  const offsetOf = (count: number): number => splitLines(file.text).slice(0, count).join('').length;
  const body = { start: offsetOf(now.startLine - 1) + now.header.list.end, end: offsetOf(now.endLine) };
  const sources = counterparts(old.header.parameters, now.header.parameters);
  for (const parameter of old.header.parameters) {
    const name = now.header.parameters[sources.indexOf(parameter)]?.name;
    if (name !== parameter.name) await followLocal(own, body, parameter.name, name);
  }
}

async function localRenamed(
  plan: Plan,
  file: FileText & { text: string },
  before: string,
  offset: number,
): Promise<string | undefined> {
  const [old, now] = wordReplacedAt(before, file.text, offset) ?? [];
  const own = plan.of(file);
  if (!old || !now || !own) return undefined;
  const start = lineStartAt(file.text, offset);
  const { start: from, end } = await enclosingBlock(file.name, file.text, offset);
  // Only a rename where the variable is first bound; further down, the user chose another variable.
  const first = (await referencesOf(file.name, file.text, now))?.find(
    (use) => use.start >= from && use.role === 'local',
  );
  if (!first || lineStartAt(file.text, first.start) !== start) return undefined;
  await followLocal(own, { start, end }, old, now);
  return `${old} became ${now}`;
}
