import { indentOf } from '../core/text.ts';
import type { FillApi, FillEnd } from '../model/fill.ts';
import { wholeLineCount } from './extent.ts';
import { withoutEcho, withoutRestOfLine } from './overlap.ts';
import { openedUp, type Site } from './site.ts';
import { unwrap } from './unwrap.ts';

export interface Cleaned {
  /** The text to insert; while the reply is not `whole`, what there is of it so far. */
  text: string;
  whole: boolean;
}

/** Turns a reply, or the start of one, into the text to insert. `end` is absent while it is streaming. */
export function clean(reply: string, site: Site, api: FillApi, end?: FillEnd): Cleaned {
  const fromChat = api === 'chat';
  const draft = unwrap(reply, site, fromChat, end === undefined);
  const finished = end === 'finished' || draft?.closed === true;
  const ended = finished || end !== undefined;
  const text = draft && withoutEcho(draft.text, site, fromChat, !ended);
  if (text === undefined) return { text: '', whole: ended };

  const block = text.startsWith('\n') ? openedUp(site) : undefined;
  if (block) {
    const body = trimmed(text, block, api, { finished, ended });
    return body.whole && body.text ? { ...body, text: `${body.text}\n${indentOf(site.before)}` } : body;
  }
  return trimmed(text, site, api, { finished, ended });
}

/** `finished`: the model has said all it meant to. `ended`: no more will come, for whatever reason. */
function trimmed(
  text: string,
  site: Site,
  api: FillApi,
  { finished, ended }: { finished: boolean; ended: boolean },
): Cleaned {
  const lines = text.split('\n');
  // Half a line is of use only when it is all there is.
  const complete = finished || (ended && !lines.slice(0, -1).join('').trim()) ? lines : lines.slice(0, -1);
  const count = wholeLineCount(complete, site, api === 'prefix');
  if (count === undefined && !ended) return { text, whole: false };
  const kept = complete.slice(0, count).join('\n');
  // A small chat model may answer with the next line, which its prompt shows first.
  if (api === 'chat' && /\w/.test(kept) && kept.trim() === site.below[0]?.trim() && site.before.trim())
    return { text: '', whole: true };
  const fitted = site.after.trim() ? withoutRestOfLine(kept, site) : kept.trimEnd();
  return { text: fitted.trim() ? fitted.toWellFormed() : '', whole: true };
}
