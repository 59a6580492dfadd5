// Finds where a symbol is used. A place that only may be a use is kept, with the reason for the doubt.
import { inSlices } from '../core/async.ts';
import type { FileText } from '../core/change-set.ts';
import { lineNumberAt, lineStartAt } from '../core/text.ts';
import { familyOf } from '../syntax/grammars.ts';
import type { Reference } from '../syntax/jobs.ts';
import { referencesOf } from '../syntax/outline.ts';
import { offsetsOf } from '../syntax/words.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { typeFromEditor } from './editor-types.ts';
import { listAt, receiverBefore } from './expressions.ts';
import { scopeOf } from './file-scope.ts';
import { Inference, type Receiver } from './inference.ts';
import type { Kin } from './kin.ts';
import { holds, valueNamedIn } from './members.ts';
import { openerAfter, takes } from './parameters.ts';
import type { CodeSymbol } from './symbol-table.ts';

export interface Use extends Reference {
  doubt?: string;
  /** It is written under the name that an import gave it. */
  isAlias?: boolean;
}

export interface FileUses {
  file: FileText & { text: string };
  inference: Inference;
  uses: Use[];
}

/** `by name`: only its rare name speaks for it. `library`: the same name is a library's here. Other text is a doubt. */
type Verdict = 'yes' | 'no' | 'by name' | 'library' | (string & {});

export const IN_COMMENT = 'It is in a comment.';
const UNKNOWN_RECEIVER = 'The type of the value before it is not known.';
const EDITOR = { questions: 20, deadlineMs: 300 };

export async function usesOf(workspace: Workspace, kin: Kin, signal: AbortSignal): Promise<FileUses[]> {
  const { target, scope } = kin;
  const judged: (FileUses & { verdicts: Verdict[] })[] = [];
  const pause = inSlices();
  let questions = EDITOR.questions;
  for (const { name, generated } of scope.table.filesUsing(target.name)) {
    signal.throwIfAborted();
    const file =
      familyOf(name) === scope.family && (await workspace.readExisting(name).catch(() => undefined));
    if (!file) continue;
    const inference = new Inference(scopeOf(scope.table, name), file.text);
    const parsed = await referencesOf(name, file.text, target.name);
    const uses: Use[] = [
      ...(parsed ?? wordsIn(file.text, target.name)),
      ...(await aliasesIn(inference, kin)),
    ];
    const verdicts: Verdict[] = [];
    for (const use of uses) {
      let verdict = use.isAlias ? 'yes' : judge(use, inference, kin);
      const [buffer, offset] = [
        workspace.editor.buffer(file.path),
        receiverBefore(file.text, use.start)?.at(-1)?.start,
      ];
      if (verdict === UNKNOWN_RECEIVER && buffer && offset !== undefined && questions-- > 0) {
        const told = await typeFromEditor(workspace, inference.scope, {
          buffer,
          offset,
          deadlineMs: EDITOR.deadlineMs,
        });
        if (told) verdict = judgeMember(told, inference, kin);
      }
      if (verdict === 'yes' || verdict === 'by name') {
        const doubt = generated
          ? 'The file is generated.'
          : parsed
            ? overloadDoubt(use, file.text, kin)
            : 'llma cannot parse this file.';
        verdict = doubt ?? verdict;
      }
      verdicts.push(verdict);
      await pause();
    }
    judged.push({ file, inference, uses, verdicts });
  }
  const isAlsoALibrarys = judged.some(({ verdicts }) => verdicts.includes('library'));
  const settled = (use: Use, verdict: Verdict = 'no'): Use[] => {
    if (verdict === 'no' || verdict === 'library') return [];
    if (verdict === 'by name') return [isAlsoALibrarys ? { ...use, doubt: UNKNOWN_RECEIVER } : use];
    return [verdict === 'yes' ? use : { ...use, doubt: verdict }];
  };
  return judged
    .map(({ verdicts, ...found }) => ({
      ...found,
      uses: found.uses.flatMap((use, index) => settled(use, verdicts[index])),
    }))
    .filter(({ uses }) => uses.length > 0)
    .sort((a, b) => (a.file.name < b.file.name ? -1 : 1));
}

function wordsIn(text: string, word: string): Reference[] {
  return offsetsOf(word, text).map((start) => ({ start, end: start + word.length, role: 'use' }));
}

async function aliasesIn({ scope, text }: Inference, kin: Kin): Promise<Use[]> {
  const aliases = scope.outline.imports
    .flatMap(({ names }) => names)
    .filter(
      ({ local }) => local !== kin.target.name && scope.resolve(local).some((symbol) => kin.has(symbol)),
    );
  const found = await Promise.all(aliases.map(({ local }) => referencesOf(scope.name, text, local)));
  return found
    .flatMap((references) => references ?? [])
    .filter(({ role, start }) => role === 'use' && !receiverBefore(text, start))
    .map((use) => ({ ...use, isAlias: true }));
}

function judge(use: Reference, inference: Inference, kin: Kin): Verdict {
  const { scope, text } = inference;
  const { name } = kin.target;
  const isMember = !kin.scope.isTopLevel(kin.target);
  const lead = text.slice(lineStartAt(text, use.start), use.start).slice(-200);
  const isInReach = (): boolean => verdictOn(scope.resolve(name), kin) === 'yes';
  switch (use.role) {
    case 'local':
      return 'no';
    case 'comment':
      return kin.isDistinctive ? IN_COMMENT : 'no';
    case 'string': {
      const isWhole = /['"`:]$/.test(lead) && !/[ /]/.test(text.charAt(use.end));
      if (
        isWhole &&
        /__all__[^\])]*$/.test(text.slice(Math.max(0, use.start - 5000), use.start)) &&
        isInReach()
      )
        return 'yes';
      // `cart['total']` reads as `cart.total`.
      const indexed = /\w\[['"]$/.test(lead)
        ? receiverBefore(`${text.slice(0, use.start - 2)}.`, use.start - 1)
        : undefined;
      const isMeant = indexed
        ? judgeMember(inference.receiverOf(indexed), inference, kin) === 'yes'
        : isInReach();
      return kin.isDistinctive || (isWhole && isMeant) ? 'It is in a string.' : 'no';
    }
    case 'declaration': {
      const line = lineNumberAt(text, use.start);
      const declared = scope.outline.declarations.findLast(
        (one) => one.name === name && one.kind !== 'base' && holds(one, line),
      );
      if (declared) return kin.has(declared) && !kin.isOverload(declared) ? 'yes' : 'no';
      if (!isMember) return scope.family === 'cpp' && kin.isDistinctive ? 'by name' : 'no';
      return kin.isDistinctive ? 'by name' : 'It may implement the same member.';
    }
    case 'import':
      return /^\s*from [\w.]*$/.test(lead) ? 'no' : judgeImport(inference, kin);
    case 'key':
    case 'shorthand':
      if (isMember) return judgeKey(use, inference, kin);
      return (use.role === 'shorthand' || /^(map)?\[/.test(use.owner ?? '')) && isInReach() ? 'yes' : 'no';
    case 'use': {
      const chain = receiverBefore(text, use.start);
      if (chain) return judgeMember(inference.receiverOf(chain), inference, kin);
      const verdict = verdictOn(inference.meaningOf(name, use.start), kin);
      if (verdict || scope.importOf(name)) return verdict ?? 'no';
      const needsReceiver =
        isMember && !/^(java|c-sharp|cpp|ruby)$/.test(scope.family) && kin.target.kind !== 'variant';
      if (needsReceiver || scope.family === 'go') return 'no';
      const isCase =
        kin.target.kind === 'variant' &&
        /^\s*case [\w, ]*$/.test(lead) &&
        text.includes(kin.target.parent ?? '');
      if (isCase || (kin.isDistinctive && !/^(javascript|python)$/.test(scope.family))) return 'by name';
      return 'No import or declaration here says what the name means.';
    }
  }
}

function verdictOn(found: readonly CodeSymbol[], kin: Kin): Verdict | undefined {
  if (found.length === 0) return undefined;
  return found.some((symbol) => kin.has(symbol)) ? 'yes' : 'no';
}

function judgeImport({ scope }: Inference, kin: Kin): Verdict {
  const { name, file } = kin.target;
  const verdicts = scope.outline.imports.flatMap(({ module: path, names }) => {
    const module = scope.moduleNamed(path);
    if (module?.owner === name) return module.files.some((one) => one.name === file) ? 'yes' : 'no';
    if (!names.some((binding) => binding.name === name)) return [];
    return (
      (module && verdictOn(scope.exportOf(module, name), kin)) ?? (module && kin.isDistinctive ? 'yes' : 'no')
    );
  });
  if (new Set(verdicts).size > 1) return 'The file imports two things of this name.';
  return verdicts[0] ?? verdictOn(scope.resolve(name), kin) ?? 'no';
}

function judgeKey({ owner }: Reference, inference: Inference, kin: Kin): Verdict {
  if (kin.target.kind === 'variant') return 'no';
  const { types, isForeign } = valueNamedIn(inference.scope, owner ?? '');
  const verdict = verdictOn(inference.membersOf({ types }, kin.target.name), kin);
  if (verdict) return verdict;
  // Outside JavaScript a literal names its type, and any other key is a function's parameter.
  if (inference.scope.family !== 'javascript' && (types.length > 0 || isForeign)) return 'no';
  const mentionsOwner = offsetsOf(kin.target.parent ?? '', inference.text).length > 0;
  return kin.isDistinctive && mentionsOwner ? 'by name' : 'The type of this object is not known.';
}

function judgeMember(receiver: Receiver, inference: Inference, kin: Kin): Verdict {
  const verdict = verdictOn(inference.membersOf(receiver, kin.target.name), kin);
  if (verdict && !receiver.isGuess) return verdict;
  if (receiver.isForeign && !receiver.isGuess) return kin.isDistinctive ? 'library' : 'no';
  const isKnown = !receiver.isGuess && (receiver.module !== undefined || receiver.types.length > 0);
  if (kin.scope.isTopLevel(kin.target)) {
    const isPath =
      /^(rust|cpp|java|c-sharp|ruby|php)$/.test(inference.scope.family) && /^[A-Z]/.test(kin.target.name);
    return !kin.isDistinctive ? 'no' : isPath ? 'by name' : UNKNOWN_RECEIVER;
  }
  if (kin.isDistinctive) return 'by name';
  return isKnown ? 'no' : UNKNOWN_RECEIVER;
}

function overloadDoubt({ role, end }: Use, text: string, kin: Kin): Verdict | undefined {
  if (kin.overloads.length === 0 || role === 'declaration') return undefined;
  const opener = openerAfter(text, end);
  const count = opener === undefined ? undefined : listAt(text, opener)?.items.length;
  if (count !== undefined && !takes(kin.parametersOf(kin.target), count)) return 'no';
  const isAmbiguous = count === undefined || kin.overloads.some((parameters) => takes(parameters, count));
  return isAmbiguous ? 'It may mean another overload.' : undefined;
}
