const argv = process.argv.slice(2);
const { runCli } = await import("./cli/run");
process.exit(await runCli(argv));
