// A network namespace with nothing but loopback, for one sandbox's servers, git and forge tools.

import * as fs from "node:fs";
import { delimiter, join } from "node:path";
import { quoteForSh } from "../../../src/engine/platform/text";
import { eventually } from "../../support/sandbox";

const FORGE_TOOLS = ["gh", "glab", "tea"];

const running = [];

/** For `afterAll`, in every file that starts a forge. */
export async function stopServers() {
  for (const child of running) child.kill("SIGKILL");
  await Promise.all(running.splice(0).map((child) => child.exited));
}

/** For `describe.skipIf`. It prints the reason. */
export function cannotRun(...programs) {
  const missing = [...programs, "unshare", "nsenter", "ip"].filter((name) => !Bun.which(name));
  if (missing.length === 0 && !Bun.spawnSync(["unshare", "--net", "true"]).success) missing.push("network namespaces");
  if (missing.length > 0) console.warn(`Skipping the tests of ${programs.join(" and ")}: no ${missing.join(", ")}.`);
  return missing.length > 0;
}

/** From now on, whatever runs in the sandbox reaches git and the forge tools through wrappers that enter it. */
export async function loopback(box) {
  const start = (argv, env = {}) => {
    const log = fs.openSync(join(box.root, "servers.log"), "a");
    const child = Bun.spawn(argv, { cwd: box.root, env: { ...box.env, ...env }, stdio: ["ignore", log, log] });
    fs.closeSync(log);
    running.push(child);
    return child;
  };
  const holder = start(["unshare", "--net", "sh", "-c", "ip link set lo up && touch loopback && exec sleep 3600"]);
  await eventually(() => fs.statSync(join(box.root, "loopback")));
  const enter = [Bun.which("nsenter"), `--net=/proc/${holder.pid}/ns/net`];

  const bin = join(box.root, "wrappers");
  for (const name of ["git", ...FORGE_TOOLS].filter((name) => Bun.which(name))) {
    box.write(join(bin, name), `#!/bin/sh\nexec ${[...enter, Bun.which(name)].map(quoteForSh).join(" ")} "$@"\n`);
    fs.chmodSync(join(bin, name), 0o755);
  }
  const { PATH } = box.env;
  box.env.PATH = bin + delimiter + PATH;

  return {
    /** A program that must succeed. */
    run(argv, options = {}) {
      const result = box.exec([...enter, ...argv], { cwd: box.root, ...options, env: { PATH, ...options.env } });
      if (result.exitCode !== 0) throw new Error(`${argv[0]} failed\n${result.stdout}${result.stderr}`);
      return result.stdout;
    },
    serve: (argv, env = {}) => start([...enter, ...argv], { PATH, ...env }),
  };
}
