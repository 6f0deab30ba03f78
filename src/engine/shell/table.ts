/** A lookup in which a key may list several names, separated by spaces. Unlike an object, it has no "constructor". */
export function table<Entry>(entries: Record<string, Entry>): ReadonlyMap<string, Entry> {
  return new Map(Object.entries(entries).flatMap(([names, entry]) => names.split(" ").map((name) => [name, entry])));
}
