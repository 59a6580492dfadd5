// Keeps a session's list of background commands current, with their output as the user may see it.
import { tailOf } from '../core/text.ts';
import type { BackgroundCommand } from '../core/view.ts';
import { lastLines } from '../core/view-items.ts';
import { hideDotenvValues } from '../policy/dotenv-values.ts';
import type { Project } from '../project/project.ts';
import type { Session } from '../session/session.ts';
import type { BackgroundWatcher } from '../tools/background.ts';
import { LiveOutput } from '../tools/live-output.ts';

/** A front end is sent the whole list at each change. */
const OUTPUT_CHARS = 16_000;

export function backgroundWatcher(session: Session, { root, shared }: Project): BackgroundWatcher {
  return (id, command) => {
    const hide = (text: string): string => shared.models.redact(hideDotenvValues(root, text));
    let shown: BackgroundCommand = { id, command: hide(command), status: 'running', output: '' };
    const show = (change: Partial<BackgroundCommand>): void => {
      shown = { ...shown, ...change };
      session.showBackground(shown);
    };
    const live = new LiveOutput(hide, (text) =>
      show({ output: tailOf(lastLines(shown.output + text), OUTPUT_CHARS) }),
    );
    show({});
    return {
      onOutput: (text, stream) => live.add(text, stream),
      onEnd(status, ending) {
        live.finish({ evenIfBrief: true });
        live.close();
        show({ status, ending: hide(ending) });
      },
    };
  };
}
