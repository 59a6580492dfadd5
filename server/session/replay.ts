import type { SessionEvent } from '../core/events/index.ts';
import type { Message } from '../model/messages.ts';

const INTERRUPTED = 'Interrupted: the turn ended before this call had a result.';

/** The messages for the model. Whatever befell the log, each call is followed by exactly one result. */
export function messagesFrom(events: readonly SessionEvent[]): Message[] {
  const messages: Message[] = [];
  let results: Extract<Message, { role: 'tool' }>[] = [];
  let text = '';
  for (const event of events) {
    if (event.type === 'text') text += event.text;
    else if (event.type === 'user') {
      if (text) messages.push({ role: 'assistant', content: text, toolCalls: [] });
      text = '';
      messages.push({
        role: 'user',
        content: event.context ? `${event.context}\n\n${event.text}` : event.text,
      });
    } else if (event.type === 'reply') {
      results = event.toolCalls.map(({ id }) => ({ role: 'tool', callId: id, content: INTERRUPTED }));
      if (text || results.length > 0)
        messages.push({ role: 'assistant', content: text, toolCalls: event.toolCalls }, ...results);
      text = '';
    } else if (event.type === 'tool-result') {
      const result = results.find(
        ({ callId, content }) => callId === event.callId && content === INTERRUPTED,
      );
      if (result) result.content = event.text;
    }
  }
  return messages;
}
