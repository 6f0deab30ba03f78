import type { Project } from "../engine/config/project";
import { acceptCommands, isTrusted, repositoryCommands } from "../engine/config/trust";
import { TreewardError } from "../engine/platform/errors";
import { printable } from "../engine/platform/text";
import { type Context, defineCommand } from "./framework/command";
import { confirm, isInteractive, narrator } from "./framework/terminal";

export default defineCommand({
  details: "A repository's commands run only after you have accepted that exact set. Any change asks again.",
  examples: ["treeward trust", "treeward trust --yes"],
  args: { yes: { type: "boolean", alias: "y", description: "Accept without asking" } },
  async run({ yes }, context) {
    const project = await context.project();
    const commands = repositoryCommands(project).map(([where, command]) => ({ where, command }));
    if (commands.length === 0)
      return { data: { trusted: true, commands }, text: "treeward.toml has no commands to trust." };
    if (yes) acceptCommands(project);
    if (!(await offerTrust(project, context))) {
      const message = `These commands were not accepted, and will be skipped:\n${listCommands(project)}`;
      throw new TreewardError("TRUST_REQUIRED", message, ["treeward trust --yes"]);
    }
    return { data: { trusted: true, commands }, text: `Trusted:\n${listCommands(project)}` };
  },
});

/** Whole and escaped, so that what is accepted is exactly what was seen. */
function listCommands(project: Project): string {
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
