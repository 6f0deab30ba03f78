import { runEntryPoint } from "./entrypoints/entry-points";

const argv = Bun.argv.slice(2);
process.exit((await runEntryPoint(argv)) ?? (await (await import("./cli/run")).runCli(argv)));
