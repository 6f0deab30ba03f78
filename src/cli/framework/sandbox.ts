// Where a client's sandbox is what refused a write, the failure says how to open it.

import { projectDespiteErrors } from "../../engine/config/project";
import { foldersOf } from "../../engine/config/root";
import { type ErrorCode, explain, TreewardError } from "../../engine/platform/errors";
import { findRepository } from "../../engine/platform/git/repository";
import type { Context } from "./context";
import type { CommandResult } from "./result";

/** Under these codes, only the text tells of a refused write. */
const VAGUE = new Set<ErrorCode>(["GIT_FAILED", "CLEANUP_FAILED", "UNEXPECTED"]);
const REFUSED = /read-?only|not permitted|permission denied/i;

export async function advisedError(error: unknown, context: Context): Promise<unknown> {
  const { code, message } = explain(error);
  const advice = await adviceOn(code, message, context);
  return advice ? new TreewardError("NOT_WRITABLE", `${message}\n${advice}`) : error;
}

export async function advisedFailure({ failure, text }: CommandResult, context: Context) {
  const advice = failure && (await adviceOn(failure.code, `${failure.message}\n${text}`, context));
  return advice ? { ...failure, message: `${failure.message}\n${advice}` } : failure;
}

async function adviceOn(code: ErrorCode, text: string, { agent, env, dir }: Context): Promise<string | undefined> {
  const wasRefused = code === "NOT_WRITABLE" || (VAGUE.has(code) && REFUSED.test(text));
  const repository = wasRefused ? await findRepository(dir) : undefined;
  return repository && (await agent?.sandbox?.())?.advice(env, foldersOf(projectDespiteErrors(repository)));
}
