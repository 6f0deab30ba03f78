import { acceptCommands, repositoryCommands } from "../engine/config/trust";
import { TreewardError } from "../engine/platform/errors";
import { defineCommand } from "./framework/command";
import { listCommands, offerTrust } from "./trust-prompt";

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
