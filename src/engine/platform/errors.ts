import { type CommandLine, treeward } from "./next-action";

/** Every `code` a failed command can print. Released codes keep their meaning. */
export type ErrorCode =
  | "USAGE"
  | "NOT_A_REPOSITORY"
  | "GIT_MISSING"
  | "GIT_FAILED"
  | "CONFIG_INVALID"
  | "CONFIG_EXISTS"
  | "SETTINGS_INVALID"
  | "HOOK_CONFLICT"
  | "STATE_CORRUPT"
  | "STATE_TOO_NEW"
  | "STATE_LOCKED"
  | "DISK_FULL"
  | "NOT_WRITABLE"
  | "UNSAFE_PATH"
  | "GRANT_REQUIRED"
  | "GRANT_NOT_FOUND"
  | "BASE_NOT_FOUND"
  | "BRANCH_IN_USE"
  | "PATH_TAKEN"
  | "MAX_ACTIVE"
  | "LEASE_NOT_FOUND"
  | "LEASE_AMBIGUOUS"
  | "LEASE_IN_FLIGHT"
  | "NOT_ADOPTABLE"
  | "HOLDS_WORK"
  | "NOT_REMOVABLE"
  | "RESCUE_FAILED"
  | "RESCUE_TOO_LARGE"
  | "CONFLICT"
  | "CHECK_FAILED"
  | "TARGET_DIRTY"
  | "TARGET_MOVED"
  | "FETCH_FAILED"
  | "PUSH_REJECTED"
  | "FORGE_FAILED"
  | "NOTHING_TO_UNDO"
  | "CHECKPOINT_NOT_FOUND"
  | "CHECKPOINT_INCOMPLETE"
  | "REWIND_FAILED"
  | "CLEANUP_FAILED"
  | "SETUP_FAILED"
  | "TEARDOWN_FAILED"
  | "TRUST_REQUIRED"
  | "CONTAINER_UNAVAILABLE"
  | "COMMAND_NOT_FOUND"
  | "DISPATCH_NOT_FOUND"
  | "DISPATCH_AMBIGUOUS"
  | "DISPATCH_FINALIZED"
  | "DOCTOR_FAILED"
  | "UNEXPECTED";

/** A failure a person can act on: what happened, what was left untouched, and the commands to run next. */
export class TreewardError extends Error {
  constructor(
    readonly code: ErrorCode,
    message: string,
    readonly nextActions: CommandLine[] = [],
    /** The message's last line, if that is for copying and so must be printed with no mark before it. */
    readonly lineToCopy?: string,
  ) {
    super(lineToCopy ? `${message}\n${lineToCopy}` : message);
  }
}

export function errnoOf(error: unknown): string | undefined {
  return error instanceof Error && "code" in error && typeof error.code === "string" ? error.code : undefined;
}

export function isMissing(error: unknown): boolean {
  const code = errnoOf(error);
  return code === "ENOENT" || code === "ENOTDIR";
}

/** Anything thrown, as an error fit to show. */
export function explain(error: unknown): TreewardError {
  if (error instanceof TreewardError) return error;
  const detail = error instanceof Error ? error.message : String(error);
  switch (errnoOf(error)) {
    case "ENOSPC":
    case "EDQUOT":
    case "SQLITE_FULL":
      return new TreewardError("DISK_FULL", `The disk is full (${detail}). No work was removed. Free some space.`, [
        treeward("prune"),
      ]);
    case "EACCES":
    case "EPERM":
    case "EROFS":
      return new TreewardError("NOT_WRITABLE", `Access was refused (${detail}). No work was removed.`, [
        treeward("doctor"),
      ]);
    default:
      return new TreewardError("UNEXPECTED", detail, [treeward("doctor")]);
  }
}
