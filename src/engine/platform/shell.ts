import { win32 } from "node:path";

/** The POSIX shell that runs configured commands. On Windows that is the one git brings, which is seldom on PATH. */
export function findShell(platform = process.platform, which: (name: string) => string | null = Bun.which): string {
  const onPath = which("sh");
  if (onPath || platform !== "win32") return onPath ?? "/bin/sh";
  const gitHome = /^(.+?)\\(cmd|bin|(mingw|clangarm)\d+\\bin)\\git(\.exe)?$/i.exec(which("git") ?? "")?.[1];
  return gitHome ? win32.join(gitHome, "bin", "sh.exe") : "sh.exe";
}
