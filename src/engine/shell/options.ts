/**
 * A program's options, separated by spaces, as in "-f|--force -b= --color?". The first spelling names the option.
 * `=` marks one that takes a value, `?` one that takes it only when attached. Any other option is taken for a flag.
 */
export type OptionSpec = string;

interface Declared {
  name: string;
  takes: "value" | "attached" | "nothing";
}

export class Options {
  readonly given: [name: string, value: string | undefined][] = [];
  operands: string[] = [];
  /** The last of the operands, if a `--` came before them. */
  afterDashes: string[] | undefined;

  has(...names: string[]): boolean {
    return this.given.some(([name]) => names.includes(name));
  }

  value(...names: string[]): string | undefined {
    return this.given.findLast(([name]) => names.includes(name))?.[1];
  }

  values(wanted: string): string[] {
    return this.given.flatMap(([name, value]) => (name === wanted && value !== undefined ? [value] : []));
  }

  /** The last of `names` to be given, for options that undo one another. */
  last(...names: string[]): string | undefined {
    return this.given.findLast(([name]) => names.includes(name))?.[0];
  }

  get wantsHelp(): boolean {
    return this.has("--help", "--version");
  }
}

/** Reads options wherever they stand before `--`, bundled or abbreviated, as git and GNU programs do. */
export function parseOptions(args: readonly string[], spec: OptionSpec = ""): Options {
  return parse(args, spec, false);
}

/** Reads options up to the first operand, as programs that run another command do. */
export function parseLeadingOptions(args: readonly string[], spec: OptionSpec = ""): Options {
  return parse(args, spec, true);
}

function parse(args: readonly string[], spec: OptionSpec, stopAtOperand: boolean): Options {
  const declared = declarations.getOrInsertComputed(spec, declare);
  const options = new Options();
  let next = 0;
  const add = ({ name, takes }: Declared, attached: string | undefined) => {
    options.given.push([name, attached ?? (takes === "value" ? args[next++] : undefined)]);
  };

  while (next < args.length) {
    const arg = args[next] ?? "";
    const isOption = arg.length > 1 && arg.startsWith("-");
    if (!isOption && stopAtOperand) break;
    next++;
    if (arg === "--") {
      options.afterDashes = args.slice(next);
      break;
    }
    if (!isOption) {
      options.operands.push(arg);
    } else if (arg.startsWith("--")) {
      const equals = arg.indexOf("=");
      if (equals < 0) add(longOption(arg, declared), undefined);
      else add(longOption(arg.slice(0, equals), declared), arg.slice(equals + 1));
    } else {
      for (let at = 1; at < arg.length; at++) {
        const option = declared.get(`-${arg[at]}`) ?? { name: `-${arg[at]}`, takes: "nothing" };
        add(option, (option.takes !== "nothing" && arg.slice(at + 1)) || undefined);
        if (option.takes !== "nothing") break;
      }
    }
  }
  options.operands = options.operands.concat(args.slice(next));
  return options;
}

function longOption(spelling: string, declared: Map<string, Declared>): Declared {
  const abbreviated = () => declared.entries().find(([full]) => full.startsWith(spelling))?.[1];
  return declared.get(spelling) ?? abbreviated() ?? { name: spelling, takes: "nothing" };
}

const declarations = new Map<OptionSpec, Map<string, Declared>>();

function declare(spec: OptionSpec): Map<string, Declared> {
  const declared = new Map<string, Declared>();
  for (const entry of spec.match(/\S+/g) ?? []) {
    const takes = entry.endsWith("=") ? "value" : entry.endsWith("?") ? "attached" : "nothing";
    const spellings = entry.replace(/[=?]$/, "").split("|");
    for (const spelling of spellings) declared.set(spelling, { name: spellings[0] ?? spelling, takes });
  }
  return declared;
}
