// Plans what each use of a renamed, changed or removed symbol needs.
import { lineNumberAt, lineStartAt, type Span, type TextEdit } from '../../core/text.ts';
import { listAt, openerBefore, receiverBefore } from '../../symbols/expressions.ts';
import type { Inference } from '../../symbols/inference.ts';
import { Kin } from '../../symbols/kin.ts';
import { holds } from '../../symbols/members.ts';
import { headerOf, openerAfter, takes } from '../../symbols/parameters.ts';
import { type CodeSymbol, isType, qualifiedName } from '../../symbols/symbol-table.ts';
import { IN_COMMENT, type Use, usesOf } from '../../symbols/uses.ts';
import { referencesOf } from '../../syntax/outline.ts';
import { offsetsOf } from '../../syntax/words.ts';
import { argumentEdits, counterparts } from './arguments.ts';
import type { Side } from './changes.ts';
import { inheritedCalls, isConstructor } from './inherited-calls.ts';
import { listMentions } from './mentions.ts';
import type { FilePlan, Search } from './plan.ts';

interface Site {
  use: Use;
  plan: FilePlan;
  inference: Inference;
  wasEdited(code: string): Promise<boolean>;
}

export async function followUses(search: Search, old: Side, now: Side | undefined): Promise<void> {
  const { workspace, table, signal } = search;
  const target = table
    .definitionsOf(old.name)
    .find(({ file, startLine }) => file === old.file && startLine === (now?.startLine ?? 0));
  if (!target) return;
  const own = new Kin(table, target);
  const builds = isConstructor(old);
  const kin = builds && own.owner ? new Kin(table, own.owner) : own;
  const isRenamed = now !== undefined && old.name !== now.name && !builds;
  if (isRenamed || !now) await listMentions(search, kin);
  for (const { file, inference, uses } of await usesOf(workspace, kin, signal)) {
    const plan = search.plan.of(file);
    if (!plan) continue;
    const unnamed = builds ? await inheritedCalls(inference, kin.target) : [];
    for (const use of [...uses, ...unnamed.map((span): Use => ({ ...span, role: 'use' }))]) {
      const site = { use, plan, inference, wasEdited: (code: string) => search.wasEdited(file.path, code) };
      const isItself =
        file.name === old.file &&
        use.role === 'declaration' &&
        holds(target, lineNumberAt(file.text, use.start));
      if (builds && (use.role !== 'use' || callAt(file.text, use.end) === undefined)) continue;
      if (use.doubt && (isRenamed || !now || use.doubt !== IN_COMMENT)) plan.doubt(use.start, use.doubt);
      if (use.doubt || (isItself && !isRenamed)) continue;
      if (isRenamed && !use.isAlias)
        plan.edit(renamed(use, file.text, now.name, kin.scope.isTopLevel(target)));
      if (!now) followRemoval(site, old);
      else if (old.header && now.header) await followFunction(site, old, now, builds ? own : undefined);
      else if (old.rest !== now.rest && !isType(old) && use.role !== 'import')
        plan.rewrite(use, `${changeFrom(old, now)} Update this code where that needs it.`);
    }
  }
}

/** In `{ name }` the word is both a key and a variable, and only one of them changes. */
export function renamed(
  { start, end, role }: Use,
  text: string,
  name: string,
  isVariable: boolean,
): TextEdit {
  const old = text.slice(start, end);
  const opener = openerBefore(text, start) ?? 0;
  const isExported = /\bexports\s*=\s*$/.test(text.slice(Math.max(0, opener - 30), opener));
  if (role !== 'shorthand' || isExported) return { start, end, text: name };
  return { start, end, text: isVariable ? `${old}: ${name}` : `${name}: ${old}` };
}

function followRemoval({ use, plan }: Site, old: Side): void {
  if (old.parent && old.kind !== 'function' && use.role !== 'import')
    plan.rewrite(
      use,
      `${qualifiedName(old)} (\`${old.signature}\`) no longer exists. Update this code so that it does not use it.`,
      (code) => (offsetsOf(old.name, code).length > 0 ? `The model kept ${old.name}.` : undefined),
    );
  else plan.doubt(use.start, `${qualifiedName(old)} no longer exists.`);
}

/** The bracket that opens the arguments. */
function callAt(text: string, nameEnd: number): number | undefined {
  return openerAfter(text, nameEnd + (text.startsWith('.new(', nameEnd) ? '.new'.length : 0));
}

async function followFunction(site: Site, old: Side, now: Side, ofClass: Kin | undefined): Promise<void> {
  const { use, plan, inference } = site;
  const { text, scope } = inference;
  const [before, after] = [old.header?.parameters ?? [], now.header?.parameters ?? []];
  const hasNewResult = old.rest !== now.rest;
  if (use.role === 'import' || (!hasNewResult && JSON.stringify(before) === JSON.stringify(after))) return;
  if (use.role === 'declaration') return followDeclaration(site, old, now);
  const opener = callAt(text, use.end);
  const list = opener === undefined ? undefined : listAt(text, opener);
  if (opener === undefined || !list) {
    const isCompatible = counterparts(before, after).every(
      (was, at) => was === before[at] && (was || after[at]?.isOptional),
    );
    if (hasNewResult || !isCompatible || after.length < before.length)
      plan.doubt(use.start, 'It is not called with brackets here.');
    return;
  }
  if (ofClass?.overloads.some((parameters) => takes(parameters, list.items.length))) {
    if (takes(before, list.items.length)) plan.doubt(use.start, 'It may mean another overload.');
    return;
  }
  const variables = await variablesAt(
    site,
    after.map(({ name }) => name).filter((name) => !before.some((one) => one.name === name)),
  );
  const call = {
    text,
    family: scope.family,
    opener,
    items: list.items,
    hasVariable: (name: string) => variables.includes(name),
  };
  // Python and Rust may pass the receiver as the first argument.
  const receiver = receiverBefore(text, use.start)?.at(-1)?.name;
  const passesSelf =
    /^[^)]*\(&?(mut )?self\b/.test(old.signature) && !ofClass && /^[A-Z]/.test(receiver ?? '');
  const edits = passesSelf ? 'model' : argumentEdits(call, before, after);
  if (edits === 'misfit')
    return plan.doubt(use.start, 'Its arguments fit neither the old parameters nor the new.');
  // A call in the new order fits the old parameters too, and would be turned back.
  const isReordering = edits !== 'model' && edits.length > 1 && before.length === after.length;
  if (isReordering && (await site.wasEdited(text.slice(use.start, list.end + 1))))
    return plan.doubt(use.start, 'Its arguments may be in the new order already.');
  if (edits !== 'model') plan.edit(...edits);
  if (edits !== 'model' && !hasNewResult) return;
  const name = ofClass || use.isAlias ? text.slice(use.start, use.end) : now.name;
  const faultIn = (code: string): string | undefined => {
    const counts = offsetsOf(name, code).map(
      (at) => listAt(code, callAt(code, at + name.length) ?? code.length)?.items.length,
    );
    return counts.some((count) => count !== undefined && takes(after, count - Number(passesSelf)))
      ? undefined
      : "The model's call does not fit the new parameters.";
  };
  plan.rewrite(
    { start: use.start, end: list.end },
    `${changeFrom(old, now)} Update the call of ${name} to match.`,
    faultIn,
  );
}

/** An implementation, an override or a prototype. */
function followDeclaration({ use, plan, inference: { text, scope } }: Site, old: Side, now: Side): void {
  const code = text.slice(use.start, use.start + 4000);
  const header = headerOf(code, old.name, scope.family);
  if (!header) return plan.doubt(use.start, 'Its parameters could not be read.');
  const list: Span = { start: use.start + header.list.start, end: use.start + header.list.end };
  const bare = (source = ''): string => source.replace(/\s+/g, '');
  const written = bare(text.slice(list.start, list.end));
  const symbol = scope.outline.declarations.findLast(
    (one) => one.name === old.name && holds(one, lineNumberAt(text, use.start)),
  );
  const [before, after] = [old.header?.parameters ?? [], now.header?.parameters ?? []];
  const keepsNames = before.every(
    ({ name }) => after.some((one) => one.name === name) || !isUsedIn(symbol, text, name),
  );
  if (written === bare(old.header?.source) && keepsNames)
    plan.edit({ ...list, text: now.header?.source ?? '' });
  const isDone = written === bare(now.header?.source) || (written === bare(old.header?.source) && keepsNames);
  if (!isDone || old.rest !== now.rest)
    plan.rewrite(
      { start: use.start, end: list.end },
      `${changeFrom(old, now)} This declares the same function. Update its header to match.`,
    );
  if (!keepsNames) plan.doubt(use.start, 'Its body uses a parameter that is gone.');
}

function isUsedIn(symbol: CodeSymbol | undefined, text: string, name: string): boolean {
  const lines = text.split('\n').slice((symbol?.startLine ?? 1) - 1, symbol?.endLine ?? 0);
  return offsetsOf(name, lines.join('\n')).length > 1;
}

/** Those of `names` that the function around the use has bound above it. */
async function variablesAt({ use, inference: { text, scope } }: Site, names: string[]): Promise<string[]> {
  const found: string[] = [];
  for (const name of names) {
    // The parser says what the name would mean in the place of the call.
    const start = receiverBefore(text, use.start)?.[0]?.start ?? use.start;
    const word = scope.family === 'php' ? `$${name}` : name;
    const references = await referencesOf(
      scope.name,
      text.slice(0, start) + word + text.slice(use.end),
      name,
    );
    const here = references?.find((one) => one.end === start + word.length);
    const line = lineNumberAt(text, start);
    const around = scope.outline.declarations.findLast((one) => one.kind === 'function' && holds(one, line));
    // A variable that this very statement assigns has no value yet.
    const limit = around?.startLine === line ? start : lineStartAt(text, start);
    const isBoundAbove = references?.some(
      (one) =>
        one.role === 'local' &&
        one.start < limit &&
        lineNumberAt(text, one.start) >= (around?.startLine ?? 1),
    );
    if (here?.role === 'local' && isBoundAbove) found.push(name);
  }
  return found;
}

function changeFrom(old: Side, now: Side): string {
  return `\`${old.signature}\` has become \`${now.signature}\`.`;
}
