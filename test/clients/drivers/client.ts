import { closeSync, mkdirSync, openSync } from "node:fs";
import { join } from "node:path";

export const PACKAGES = join(import.meta.dir, "../node_modules");
export const NODE = process.env.TREEWARD_TEST_NODE ?? "node";
export const DUMMY_KEY = "dummy-key";

/** Lets `run(box, options, story)` be called without options, while the story stays last. */
export const optionsOptional =
  (run) =>
  (box, ...rest) =>
    run(box, rest.at(-2) ?? {}, rest.at(-1));

/** All that a client inherits: the sandbox's PATH and HOME, and a temporary folder inside the sandbox. */
export function clientEnv(box, extra = {}) {
  const temporary = join(box.root, "tmp");
  mkdirSync(temporary, { recursive: true });
  return { ...box.env, SHELL: "/bin/bash", TMPDIR: temporary, ...extra };
}

/**
 * Runs a client while `story(crash)` plays its model, and resolves to the story's outcome once the client has exited
 * cleanly. `crash` kills the client and leaves the rest of the story untold.
 */
export async function runClient(box, { argv, env, cwd = box.repo }, story) {
  // A file, because a pipe would stay open for as long as anything the client detached.
  const logFile = join(box.root, `client-${crypto.randomUUID()}.log`);
  const log = openSync(logFile, "a");
  const client = Bun.spawn(argv, {
    cwd,
    env: clientEnv(box, env),
    stdio: ["ignore", log, log],
    detached: true,
  });
  closeSync(log);

  let crashed = false;
  const crash = () => {
    crashed = true;
    client.kill("SIGKILL");
    return new Promise(() => {});
  };
  const failure = (what) => new Error(`The client ${what}. It printed:\n${box.read(logFile)}`);
  const exitedEarly = client.exited.then((code) => {
    if (!crashed) throw failure(`exited ${code} before the story's end`);
  });

  try {
    const outcome = await Promise.race([story(crash), exitedEarly]);
    const code = await client.exited;
    if (code !== 0 && !crashed) throw failure(`exited ${code}`);
    return outcome;
  } finally {
    // The whole group, since launchers start the real client as a child.
    if (client.exitCode === null && client.signalCode === null) process.kill(-client.pid, "SIGKILL");
  }
}
