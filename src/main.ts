import type { OwnCommandReader } from "./engine/gate/request";
import { runEntryPoint } from "./entrypoints/entry-points";

if (process.env.TREEWARD_DEBUG === "1") (await import("./cli/framework/terminal")).showDebugging();

const argv = Bun.argv.slice(2);
const readOwnCommands: OwnCommandReader = async (words) => (await import("./cli/commands")).readOwnCommands(words);
process.exit((await runEntryPoint(argv, readOwnCommands)) ?? (await (await import("./cli/run")).runCli(argv)));
