/** Set only under TREEWARD_DEBUG. Call it as `trace?.(…)`, so that otherwise its line is not even built. */
export let trace: ((line: string) => void) | undefined;

export function traceTo(sink: (line: string) => void): void {
  trace = sink;
}
