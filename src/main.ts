import { runEntryPoint } from "./entrypoints/entry-points";

if (process.env.TREEWARD_DEBUG === "1") (await import("./cli/framework/terminal")).showDebugging();

const argv = Bun.argv.slice(2);
process.exit((await runEntryPoint(argv)) ?? (await (await import("./cli/run")).runCli(argv)));
