import type { OwnCommandReader } from "./engine/gate/request";
import { runEntryPoint } from "./entrypoints/entry-points";

if (process.env.TREEWARD_DEBUG === "1") (await import("./cli/framework/terminal")).showDebugging();

const argv = Bun.argv.slice(2);
const readOwnCommands: OwnCommandReader = async (words) =>
  (await import("./cli/framework/for-gate")).readOwnCommands((await import("./cli/commands")).COMMANDS, words);
process.exit((await runEntryPoint(argv, readOwnCommands)) ?? (await (await import("./cli/run")).runCli(argv)));
