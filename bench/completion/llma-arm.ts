// Asks a model through a language server: this checkout's, or another build's.
import { Driver, LLMA } from './driver.ts';
import type { Arm } from './plain-arm.ts';

/** A `name` that is the path of a `bin/llma.js` chooses that build. */
export async function llmaArm(name: string, home: string, root: string): Promise<Arm> {
  const driver = await new Driver(name.endsWith('.js') ? [name, '--stdio'] : LLMA, home, root).initialize();
  return {
    name,
    async open(task) {
      await driver.open(task.name, task.languageId, task.prefix.slice(0, -1), task.suffix);
      await driver.type(task.prefix.slice(-1));
    },
    complete: (keys, trigger = 'invoked') => driver.complete(trigger, keys),
    close: () => driver.stop(),
  };
}
