import type { SessionEvent } from '../core/events/index.ts';
import { oneLine } from '../core/text.ts';

const BEFORE_MATCH_CHARS = 30;
const MATCH_CHARS = 120;

/** The text around the query's first word, if the title, the messages and the answers hold all its words. */
export function findIn(title: string, events: readonly SessionEvent[], query: string): string | undefined {
  const text = `${saidIn(events)}\n${title}`.normalize();
  const places = query
    .normalize()
    .trim()
    .split(/\s+/)
    .map((word) => text.search(new RegExp(word.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&'), 'iu')));
  if (places.includes(-1)) return undefined;
  const start = Math.max(0, (places[0] ?? 0) - BEFORE_MATCH_CHARS);
  return `${start > 0 ? '…' : ''}${oneLine(text.slice(start), MATCH_CHARS).toWellFormed()}`;
}

/** An answer is stored in pieces, which workers interleave, so each agent's pieces are joined first. */
function saidIn(events: readonly SessionEvent[]): string {
  const byAgent = new Map<string | undefined, string>();
  for (const event of events) {
    const said = byAgent.get(event.workerId) ?? '';
    if (event.type === 'text') byAgent.set(event.workerId, said + event.text);
    else if (event.type === 'user') byAgent.set(event.workerId, `${said}\n${event.text}\n`);
    else if (event.type === 'reply') byAgent.set(event.workerId, `${said}\n`);
  }
  return [...byAgent.values()].join('\n');
}
