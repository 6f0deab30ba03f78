/** `Promise.all(items.map(task))` with at most `limit` tasks under way. */
export async function mapLimited<Item, Result>(
  items: readonly Item[],
  task: (item: Item) => Promise<Result>,
  limit = navigator.hardwareConcurrency * 4,
): Promise<Result[]> {
  const results: Result[] = [];
  const queue = items.entries();
  const work = async () => {
    for (const [index, item] of queue) results[index] = await task(item);
  };
  await Promise.all(Array.from({ length: Math.min(limit, items.length) }, work));
  return results;
}

/** The result of `task`, or undefined once the time is up. A task that has begun is not stopped. */
export async function beforeDeadline<Result>(
  deadline: number,
  task: () => Promise<Result>,
): Promise<Result | undefined> {
  if (deadline === Number.POSITIVE_INFINITY) return task();
  if (Date.now() >= deadline) return undefined;
  const { promise, resolve } = Promise.withResolvers<undefined>();
  const timer = setTimeout(resolve, deadline - Date.now());
  return Promise.race([task(), promise]).finally(() => clearTimeout(timer));
}
