import type { SessionEvent } from '../../core/events/index.ts';
import { oneLine } from '../../core/text.ts';
import type { Terminal } from './terminal.ts';

/** The main agent's answer is the result; everything else is progress. */
export function eventPrinter(terminal: Terminal): (event: SessionEvent) => void {
  let thinking = false;
  return (event) => {
    const worker = event.workerId ? `[${event.workerId}] ` : '';
    if (!event.workerId) {
      if (event.type === 'reasoning' && !thinking) terminal.progress('Thinking…', 'dim');
      thinking = event.type === 'reasoning';
    }
    switch (event.type) {
      case 'text':
        if (!event.workerId) terminal.result(event.text);
        break;
      case 'tool-start':
        terminal.progress(`${worker}• ${event.title}`, 'dim');
        break;
      case 'tool-result':
        if (event.status !== 'done') terminal.progress(`${worker}  ${oneLine(event.text, 200)}`, 'yellow');
        break;
      case 'notice':
        terminal.progress(`${worker}${event.text}`, event.level === 'info' ? 'dim' : 'yellow');
        break;
      default:
    }
  };
}
