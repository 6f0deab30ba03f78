import { explain } from "../platform/errors";
import type { NextAction } from "../platform/next-action";

export interface Check {
  name: string;
  status: "ok" | "warn" | "fail";
  detail: string;
  /** A command to paste or, where none can do it, the edit to make. */
  fix: NextAction | null;
  /** Present only if it can lose nothing. One that removes something returns a list of notes on how to undo that. */
  repair?(): unknown;
}

export function ok(name: string, detail: string): Check {
  return { name, status: "ok", detail, fix: null };
}

export function warn(name: string, detail: string, fix: NextAction, repair?: Check["repair"]): Check {
  return { name, status: "warn", detail, fix, repair };
}

export function fail(name: string, detail: string, fix: NextAction, repair?: Check["repair"]): Check {
  return { name, status: "fail", detail, fix, repair };
}

/** An error's message without its assurance that nothing changed, which goes without saying here. */
export function problemIn(error: unknown): string {
  return explain(error).message.replace(
    /\s(Nothing was (changed|made)|It was left as it is|The file was left untouched; correct it first)\.$/,
    "",
  );
}
