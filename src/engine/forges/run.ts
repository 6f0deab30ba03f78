// The only module that starts a forge's tool: away from any checkout, with no terminal, and under a deadline.

import { join } from "node:path";
import { timeUntil } from "../platform/children";
import { TreewardError } from "../platform/errors";
import { envWithoutRepository } from "../platform/git/run";
import { runWithin } from "../platform/run-program";
import { withScratchFolder } from "../platform/scratch-folder";
import { trace } from "../platform/trace";

/** A variable that is undefined here is taken away. */
export type Environment = Record<string, string | undefined>;

export interface RunOptions {
  deadline: number;
  env?: Environment;
  input?: string;
  /** By name. They are put in the folder that the tool starts in. */
  files?: Record<string, string>;
}

export interface Output {
  exitCode: number;
  stdout: string;
  stderr: string;
}

const UNATTENDED: Environment = {
  NO_COLOR: "1",
  CLICOLOR_FORCE: undefined,
  DEBUG: undefined,
  GH_DEBUG: undefined,
  GH_FORCE_TTY: undefined,
  GH_NO_UPDATE_NOTIFIER: "1",
  GH_PROMPT_DISABLED: "1",
  GH_REPO: undefined,
  GITLAB_REPO: undefined,
  GLAB_CHECK_UPDATE: "false",
  GLAB_DEBUG: undefined,
  GLAB_DEBUG_HTTP: undefined,
  GLAB_NO_PROMPT: "1",
  GLAB_SEND_TELEMETRY: "false",
};

/** Throws only if the program had to be stopped. */
export function run(name: string, args: string[], options: RunOptions): Promise<Output> {
  const { deadline, env, input, files = {} } = options;
  return withScratchFolder("forge", async (cwd) => {
    for (const [file, content] of Object.entries(files)) await Bun.write(join(cwd, file), content);
    // The output stays in memory, since it may hold a token.
    const { exitCode, stdout, stderr, stopped } = await runWithin([name, ...args], {
      cwd,
      input,
      // GIT_DIR keeps the tool from finding a repository above this folder, and a host in that.
      env: { ...envWithoutRepository(), ...UNATTENDED, ...env, GIT_DIR: cwd },
      ...timeUntil(deadline),
    });
    trace?.(`${name} ${args[0]} (${stopped ?? `exit ${exitCode}`})`);
    if (stopped) throw new TreewardError("FORGE_FAILED", `No answer from the forge: ${name} ${stopped}.`);
    return { exitCode, stdout, stderr };
  });
}

export function without(...variables: string[]): Environment {
  return Object.fromEntries(variables.map((variable) => [variable, undefined]));
}
