import { writeStarterConfig } from "../engine/config/starter";
import { treeward } from "../engine/platform/next-action";
import { printable } from "../engine/platform/text";
import { defineCommand } from "./framework/command";
import { offerTrust } from "./trust";

export default defineCommand({
  details: "It is short and commented, with the install command that fits the lock files it finds.",
  examples: ["treeward init"],
  args: {},
  async run(_args, context) {
    const { file, prepare } = writeStarterConfig(await context.repository());
    const trusted = await offerTrust(await context.project(), context);
    return {
      data: { file, prepare, trusted },
      text: `Wrote ${printable(file)}`,
      notes: prepare.map((command) => `Each new tree will run: ${command}`),
      nextActions: trusted ? [] : [treeward("trust")],
    };
  },
});
