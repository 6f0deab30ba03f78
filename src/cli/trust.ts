import type { Project } from "../engine/config/project";
import { acceptRepository, isTrusted, repositoryCommands, repositorySettings } from "../engine/config/trust";
import { TreewardError } from "../engine/platform/errors";
import { treeward } from "../engine/platform/next-action";
import { printable } from "../engine/platform/text";
import { defineCommand } from "./framework/command";
import type { Context } from "./framework/context";
import { confirm, isInteractive, narrator } from "./framework/terminal";

export default defineCommand({
  details:
    "A repository's commands, and its settings that loosen yours, count only after you have accepted them. Any change asks again.",
  examples: ["treeward trust", "treeward trust --yes"],
  args: { yes: { type: "boolean", alias: "y", description: "Accept without asking" } },
  async run({ yes }, context) {
    const project = await context.project();
    const commands = repositoryCommands(project).map(([where, command]) => ({ where, command }));
    const settings = repositorySettings(project).map(([key, value]) => ({ key, value: JSON.parse(value) }));
    const [data, listed] = [{ trusted: true, commands, settings }, listNeeds(project)];
    if (listed.length === 0) return { data, text: "treeward.toml has no commands or settings to trust." };
    if (yes) acceptRepository(project);
    if (!(await offerTrust(project, context))) {
      const message = ["These were not accepted, and will be skipped:", ...listed].join("\n");
      throw new TreewardError("TRUST_REQUIRED", message, [treeward("trust", "--yes")]);
    }
    return { data, text: ["Trusted:", ...listed].join("\n") };
  },
});

/** Whole and escaped, so that what is accepted is exactly what was seen. */
function listNeeds(project: Project): string[] {
  return [
    ...repositoryCommands(project).map(([where, command]) => `  ${where}: ${command}`),
    ...repositorySettings(project).map(([key, value]) => `  ${key} = ${value}`),
  ].map(printable);
}

/** Asks only a person at a terminal. Returns whether the repository is now trusted. */
export async function offerTrust(project: Project, { json }: Pick<Context, "json">): Promise<boolean> {
  if (isTrusted(project)) return true;
  if (json || !isInteractive()) return false;
  for (const line of ["treeward.toml would use these:", ...listNeeds(project)]) narrator.log(line);
  if (!(await confirm("Trust them?"))) return false;
  acceptRepository(project);
  return true;
}
