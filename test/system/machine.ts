// A newcomer's machine: a scratch HOME, a fresh copy of the source, and only the programs that a test names.

import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { PROJECT_DIR, sandbox } from "../support/sandbox";

const POSIX_TOOLS = ["sh", "env", "cat", "chmod", "cp", "dirname", "mkdir", "mv", "rm", "sed", "uname"];

/** What it takes to reach the package registry from here, and nothing else of the real environment. */
export const NETWORK_SETTINGS =
  /^(npm_config_registry|https?_proxy|no_proxy|node_extra_ca_certs|ssl_cert_(file|dir))$/i;

/** Shared by all machines of a run, so that each package is downloaded once. */
const downloads = sandbox().root;

export function machineWith(...programs) {
  const box = sandbox({ name: "my app" });
  const bin = join(box.home, ".local/bin");
  const pathOf = (name, tools) => {
    const folder = join(box.root, name);
    fs.mkdirSync(folder);
    for (const tool of tools) fs.symlinkSync(locate(tool), join(folder, tool));
    return `${bin}:${folder}`;
  };
  // Once treeward is installed, git is all it gets, with the shell that an agent runs hooks in.
  box.env.PATH = pathOf("runtime", ["git", "sh"]);
  const env = {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => NETWORK_SETTINGS.test(name))),
    PATH: pathOf("toolchain", ["git", ...POSIX_TOOLS, ...programs]),
    npm_config_prefix: dirname(bin),
    npm_config_cache: join(downloads, "npm"),
    npm_config_update_notifier: "false",
    BUN_INSTALL_CACHE_DIR: join(downloads, "bun"),
  };
  const source = join(box.root, "treeward source");
  const attempt = (argv, options = {}) => box.exec(argv, { cwd: source, ...options, env: { ...env, ...options.env } });

  const machine = {
    box,
    bin,
    source,
    /** Runs a program with the toolchain on PATH, by default in the source. */
    attempt,
    /** The same, for one that must succeed. Returns its stdout. */
    must(argv, options) {
      const { stdout, stderr, exitCode } = attempt(argv, options);
      if (exitCode !== 0) throw new Error(`${argv.join(" ")} exited ${exitCode}\n${stdout}${stderr}`);
      return stdout.trim();
    },
    /** Makes the source that of another release. */
    setVersion(version) {
      const manifest = join(source, "package.json");
      box.write(manifest, { ...JSON.parse(box.read(manifest)), version });
      machine.must(["git", "commit", "-qam", version]);
    },
  };
  copySource(source);
  machine.must(["sh", "-ec", "git init -q && git add -A && git commit -qm source"]);
  return machine;
}

function locate(tool) {
  const path = tool === "bun" ? process.execPath : Bun.which(tool);
  if (!path) throw new Error(`These tests need ${tool} on PATH.`);
  return path;
}

/** The files as they are now, so that changes not yet committed are tested too. */
function copySource(destination) {
  const listing = Bun.spawnSync(["git", "ls-files", "-zco", "--exclude-standard"], { cwd: PROJECT_DIR });
  for (const name of listing.stdout.toString().split("\0").filter(Boolean)) {
    if (fs.existsSync(join(PROJECT_DIR, name))) fs.cpSync(join(PROJECT_DIR, name), join(destination, name));
  }
}
