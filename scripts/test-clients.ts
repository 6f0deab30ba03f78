// Builds treeward, installs the pinned agent clients and runs test/clients. Arguments go to `bun test`.

import { join } from "node:path";
import { compileUnlessCurrent, PROJECT_DIR } from "./compile";

const SUITE = join(PROJECT_DIR, "test/clients");
/** Gemini CLI and Codex's launcher run on Node.js. */
const OLDEST_NODE = 20;

requireNode();
await installClients();
await compileUnlessCurrent({ outfile: "dist/treeward" });

// The suite's own bunfig.toml applies there; the project's would point `bun test` at the ordinary suite.
process.exit(run([...loopbackOnly(), process.execPath, "test", "--timeout", "300000", ...process.argv.slice(2)]));

function requireNode(): void {
  const node = process.env.TREEWARD_TEST_NODE ?? "node";
  // With no Node.js installed, `bun run` puts Bun on PATH under that name.
  const check = `process.exit(!process.versions.bun && parseInt(process.versions.node) >= ${OLDEST_NODE} ? 0 : 1)`;
  if (succeeds([node, "-e", check])) return;
  fail(`The clients need Node.js ${OLDEST_NODE} or later. Put it on PATH, or set TREEWARD_TEST_NODE to its full path.`);
}

async function installClients(): Promise<void> {
  const lock = await Bun.file(join(SUITE, "package-lock.json")).text();
  const installed = Bun.file(join(SUITE, "node_modules/.installed-lock.json"));
  if ((await installed.exists()) && (await installed.text()) === lock) return;

  if (!Bun.which("npm")) fail("npm is needed to install the clients from their lock file.");
  // Each client's executable ships inside a package, so no install script has to run.
  if (run(["npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund"]) !== 0) fail("The clients did not install.");
  await Bun.write(installed, lock);
}

/** A command prefix that leaves loopback as the only network, where this machine allows it. */
function loopbackOnly(): string[] {
  const ip = Bun.which("ip", { PATH: `${process.env.PATH}:/usr/sbin:/sbin` });
  const asRoot = process.getuid?.() === 0 ? [] : ["--map-root-user"];
  const prefix = ip && ["unshare", ...asRoot, "--net", "sh", "-c", '"$0" link set lo up && exec "$@"', ip];
  if (prefix && succeeds([...prefix, "true"])) return prefix;

  console.warn(
    "No loopback-only network namespace could be made (it takes Linux, `unshare`, `ip` and the right to use them).\n" +
      "The clients run on this machine's network, still with a scratch HOME, a dummy key and a model on loopback.",
  );
  return [];
}

function run(argv: string[]): number {
  return Bun.spawnSync(argv, { cwd: SUITE, stdio: ["ignore", "inherit", "inherit"] }).exitCode ?? 1;
}

function succeeds([program = "", ...args]: string[]): boolean {
  return Bun.which(program) !== null && Bun.spawnSync([program, ...args]).success;
}

function fail(message: string): never {
  console.error(message);
  process.exit(1);
}
