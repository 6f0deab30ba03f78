import type { Project } from "../../engine/config/project";
import { worktreeRoot } from "../../engine/config/root";
import { explain, TreewardError } from "../../engine/platform/errors";
import type { Context } from "../framework/command";

/** Where a client's sandbox is what refused a write, the error says how to open it. */
export async function withSandboxAdvice<Result>(project: Project, context: Context, task: () => Promise<Result>) {
  try {
    return await task();
  } catch (error) {
    const { code, message } = explain(error);
    const wasRefused = code === "NOT_WRITABLE" || /read-?only|not permitted|permission denied/i.test(message);
    const folders = { commonDir: project.commonDir, root: worktreeRoot(project) };
    const advice = wasRefused && context.agent?.sandboxAdvice?.(context.env, folders);
    throw advice ? new TreewardError("NOT_WRITABLE", `${message}\n${advice}`) : error;
  }
}
