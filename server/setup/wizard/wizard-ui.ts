import type { Models } from '../../model/models.ts';
import type { SetupContext, SetupUi } from '../setup-ui.ts';

export interface WizardUi extends SetupUi {
  /** Undefined when the user gives no answer. A `secret` one is not shown. */
  input(question: string, options?: { secret?: boolean }): Promise<string | undefined>;
}

export interface WizardContext extends SetupContext {
  ui: WizardUi;
  models: Models;
  /** `--yes`: nothing may be asked, and nothing optional is added. */
  unattended: boolean;
  /** A person is at a terminal. */
  interactive: boolean;
}

const LISTED = 25;

/** Takes a number or a label. With `other`, any further answer is taken as it is; without, the question is put again. */
export async function choose(
  ui: WizardUi,
  question: string,
  labels: readonly string[],
  { other = false } = {},
): Promise<string | undefined> {
  const rows = labels.slice(0, LISTED).map((label, index) => `${String(index + 1).padStart(3)}. ${label}`);
  if (rows.length > 0)
    ui.say(
      [
        ...rows,
        ...(labels.length > LISTED ? [`     and ${labels.length - LISTED} more; type a name`] : []),
      ].join('\n'),
    );
  for (;;) {
    const answer = await ui.input(question);
    if (!answer || /^no?$/i.test(answer)) return undefined;
    const label =
      labels[Number(answer) - 1] ?? labels.find((known) => known.toLowerCase() === answer.toLowerCase());
    if (label ?? other) return label ?? answer;
    ui.say(`Type a number from 1 to ${labels.length}.`);
  }
}
