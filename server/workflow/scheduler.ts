export interface Task {
  id: string;
  needs?: readonly string[];
}

/**
 * Starts each task once all that it needs has finished, `limit` at a time, in the given order.
 * After a failure none starts, and those under way may finish, so that their work is not lost.
 */
export async function schedule<T extends Task>(
  tasks: readonly T[],
  limit: number,
  run: (task: T) => Promise<void>,
): Promise<void> {
  const waiting = new Set(tasks);
  const finished = new Set<string>();
  const running = new Set<Promise<unknown>>();
  const failures: unknown[] = [];
  do {
    for (const task of waiting) {
      if (failures.length > 0 || running.size >= limit) break;
      if (task.needs?.some((id) => !finished.has(id))) continue;
      waiting.delete(task);
      const work: Promise<unknown> = run(task)
        .then(
          () => finished.add(task.id),
          (error: unknown) => failures.push(error),
        )
        .finally(() => running.delete(work));
      running.add(work);
    }
  } while (running.size > 0 && (await Promise.race(running)));
  if (failures.length > 0) throw failures[0];
  if (waiting.size > 0) throw new Error(`${[...waiting].map(({ id }) => id).join(', ')} could never start.`);
}
