import { workflowNode } from '../../server/core/workflow.ts';
import { fieldNotes, type JsonSchema, jsonSchemaOf, table, typeText } from './schema-text.ts';

export function nodeTable(): string {
  const rows = Object.entries(jsonSchemaOf(workflowNode).properties ?? {}).map(([name, field]) => {
    const { description } = field as JsonSchema;
    const notes = name === 'when' ? fieldNotes(field) : [];
    return [
      `\`${name}\``,
      `\`${typeText(field)}\``,
      [description && `${description}.`, ...notes].filter(Boolean).join(' '),
    ];
  });
  return table(['Field', 'Type', 'Meaning'], rows);
}
