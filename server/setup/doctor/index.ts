import { messageOf } from '../../core/errors.ts';
import type { Check, Patient } from './check.ts';
import { checkClis, checkEditors, checkMcp } from './companions.ts';
import { checkFiles } from './files.ts';
import { checkModels } from './models.ts';
import { checkPrograms } from './programs.ts';

const EXAMINATIONS: [name: string, examine: (patient: Patient) => Promise<Check[]> | AsyncIterable<Check>][] =
  [
    ['settings', checkFiles],
    ['models', checkModels],
    ['MCP', checkMcp],
    ['programs', checkPrograms],
    ['agent CLIs', checkClis],
    ['editors', checkEditors],
  ];

/** Each check as soon as it is done. One at a time, so that nothing else disturbs a model's latency. */
export async function* examine(patient: Patient): AsyncGenerator<Check> {
  for (const [name, run] of EXAMINATIONS) {
    try {
      for await (const check of await run(patient)) {
        patient.signal.throwIfAborted();
        yield { ...check, detail: patient.models.redact(check.detail) };
      }
    } catch (error) {
      patient.signal.throwIfAborted();
      yield { name, status: 'failed', detail: patient.models.redact(messageOf(error)) };
    }
  }
}
