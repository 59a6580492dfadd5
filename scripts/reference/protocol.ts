import { eventBody, eventEnvelope } from '../../server/core/events/index.ts';
import { COMMANDS } from '../../server/protocol/commands.ts';
import { METHODS_BY_TOPIC } from '../../server/protocol/index.ts';
import type { Method } from '../../server/protocol/method.ts';
import { fieldNotes, jsonSchemaOf, table, typeText } from './schema-text.ts';

export function methodTables(): string {
  return Object.entries(METHODS_BY_TOPIC)
    .map(
      ([topic, methods]) =>
        `### ${topic}\n\n${table(['Method', 'Params → result', 'Meaning'], Object.values(methods).map(methodRow))}`,
    )
    .join('\n\n');
}

export function eventTable(): string {
  const envelope = jsonSchemaOf(eventEnvelope);
  const rows = eventBody.options.map((option) => {
    const { properties: { type: _, ...properties } = {}, description, ...rest } = jsonSchemaOf(option);
    const fields = { ...rest, properties };
    return [
      `\`${option.shape.type.value}\``,
      `\`${typeText(fields)}\``,
      [description, ...fieldNotes(fields)].join(' '),
    ];
  });
  const common = `Every event has \`type\` and \`${typeText(envelope)}\`. ${fieldNotes(envelope).join(' ')}`;
  return `${common}\n\n${table(['Type', 'Fields', 'Meaning'], rows)}`;
}

export function commandTable(): string {
  return table(
    ['Command', 'Meaning'],
    Object.entries(COMMANDS).map(([name, meaning]) => [`\`${name}\``, meaning]),
  );
}

function methodRow({ name, kind, description, ...schemas }: Method): string[] {
  const [params, result] = [jsonSchemaOf(schemas.params), jsonSchemaOf(schemas.result)];
  const shape = `\`${typeText(params)}\`${kind.startsWith('notification') ? '' : ` → \`${typeText(result)}\``}`;
  const notes = new Set([...fieldNotes(params), ...fieldNotes(result)]);
  return [`\`${name}\`${kind === 'request' ? '' : ` (${kind})`}`, shape, [description, ...notes].join(' ')];
}
