import type { EventBody } from '../../../server/core/events/index.ts';
import { SessionStore } from '../../../server/session/store.ts';
import type { Scratch } from '../../support/scratch.ts';

const usage = { inputTokens: 1200, outputTokens: 80, cachedTokens: 0 };

/** Stores a session of `messages` messages, half of them answers with a list and code. */
export function storeLongSession({ environment, root }: Scratch, messages: number) {
  const turn = (index: number): EventBody[] => [
    { type: 'user', text: `Question ${index}`, mode: 'ask' },
    {
      type: 'text',
      text: `Answer **${index}**:\n\n- one\n- two\n\n\`\`\`ts\nfunction f() {\n  return ${index};\n}\n\`\`\``,
    },
    { type: 'reply', model: 'test/scripted', toolCalls: [], usage },
    { type: 'turn-end', status: 'done', usage },
  ];
  const events = Array.from({ length: messages / 2 }, (_, index) =>
    turn(index + 1).map((body) => ({ ...body, turnId: `turn-${index}` })),
  ).flat();
  new SessionStore(environment.dataDir).create(
    root,
    events.map((event, index) => ({ ...event, seq: index + 1, time: Date.now() })),
  );
}
