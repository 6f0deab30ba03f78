/** Each parameter's values under its full name, in lower case. A switch has none. */
export type Parameters = Map<string, string[]>;

const SWITCHES = ["recurse", "whatif", "append", "force"];
const VALUED = `literalpath filepath workingdirectory windowstyle verb args
  erroraction ea encoding filter include exclude itemtype`.split(/\s+/);
/** How cmd.exe and Unix habits ask for recursion. Their other switches do not matter. */
const FOREIGN_RECURSE = /^(\/s|-rf|-fr)$/i;
const FOREIGN_SWITCH = /^\/[a-z]$/i;

/** Binds arguments to a cmdlet's parameters, whose names ignore case and may be abbreviated. `,` continues a list. */
export function bind(args: readonly string[], positional: readonly string[]): Parameters {
  const given: Parameters = new Map();
  const unnamed: string[][] = [];
  const names = [...positional, ...VALUED, ...SWITCHES];
  let awaiting: string[] | undefined;
  let latest: string[] = [];

  for (const [index, arg] of args.entries()) {
    const spelling = /^-([a-z]+):?$/i.exec(FOREIGN_RECURSE.test(arg) ? "-recurse" : arg)?.[1]?.toLowerCase();
    if (spelling !== undefined) {
      const name = names.find((full) => full.startsWith(spelling)) ?? spelling;
      const values = given.getOrInsert(name, []);
      awaiting = names.includes(name) && !SWITCHES.includes(name) ? values : undefined;
    } else if (arg !== "," && !FOREIGN_SWITCH.test(arg) && !/^-\w+:/.test(arg)) {
      if (args[index - 1] !== ",") {
        latest = awaiting ?? [];
        if (!awaiting) unnamed.push(latest);
      }
      latest.push(arg);
      awaiting = undefined;
    }
  }

  const hasPath = given.has("literalpath") || given.has("filepath");
  const open = positional.filter((name) => !given.has(name) && !(name === "path" && hasPath));
  // An array in a variable arrives as separate values, so the last parameter takes all that remain.
  for (const [index, name] of open.entries()) {
    const values = unnamed.slice(index, index === open.length - 1 ? undefined : index + 1).flat();
    if (values.length > 0) given.set(name, values);
  }
  return given;
}
