import type { Project } from "../engine/config/project";
import { acceptCommands, isTrusted, repositoryCommands } from "../engine/config/trust";
import { printable } from "../engine/platform/text";
import type { Context } from "./framework/context";
import { confirm, isInteractive, narrator } from "./framework/terminal";

/** Whole and escaped, so that what is accepted is exactly what was seen. */
export function listCommands(project: Project): string {
  return repositoryCommands(project)
    .map(([where, command]) => `  ${printable(where)}: ${printable(command)}`)
    .join("\n");
}

/** Asks only a person at a terminal. Returns whether the repository's commands are now trusted. */
export async function offerTrust(project: Project, { json }: Pick<Context, "json">): Promise<boolean> {
  if (isTrusted(project)) return true;
  if (json || !isInteractive()) return false;
  narrator.log(`treeward.toml would use these for each worktree:\n${listCommands(project)}`);
  if (!(await confirm("Trust them?"))) return false;
  acceptCommands(project);
  return true;
}
