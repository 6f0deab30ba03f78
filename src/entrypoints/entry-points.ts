import type { OwnCommandReader } from "../engine/gate/request";
import gate from "./gate";
import { complain } from "./io";

type EntryPoint = () => Promise<{ default(args: string[], readOwnCommands: OwnCommandReader): Promise<number> }>;

/** What programs call, as opposed to people. None of these loads the CLI, and the gate is spared even a lazy import. */
const ENTRY_POINTS: Record<string, EntryPoint> = {
  "gate enforce": async () => ({ default: gate }),
  "gate git-hook": () => import("./git"),
  "session hook": () => import("./session"),
  "session env": () => import("./shell-ports"),
  "worktree hook create": async () => ({ default: (await import("./worktree-hooks")).createHook }),
  "worktree hook remove": async () => ({ default: (await import("./worktree-hooks")).removeHook }),

  background: () => import("./background"),
};

/** The exit status, or undefined if `argv` is for the CLI. */
export async function runEntryPoint(argv: string[], readOwnCommands: OwnCommandReader): Promise<number | undefined> {
  if (argv.includes("--help") || argv.includes("-h")) return undefined;
  for (const length of [2, 3, 1]) {
    const name = argv.slice(0, length).join(" ");
    const load = Object.hasOwn(ENTRY_POINTS, name) ? ENTRY_POINTS[name] : undefined;
    if (!load) continue;
    try {
      return await (await load()).default(argv.slice(length), readOwnCommands);
    } catch (error) {
      complain(error);
      return 1;
    }
  }
  return undefined;
}
