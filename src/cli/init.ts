import { writeStarterConfig } from "../engine/config/starter";
import { printable } from "../engine/platform/text";
import { defineCommand } from "./framework/command";
import { offerTrust } from "./trust";

export default defineCommand({
  details: "It is short and commented, with the setup command that fits the lock files it finds.",
  examples: ["treeward init"],
  args: {},
  async run(_args, context) {
    const { file, setup } = writeStarterConfig(await context.repository());
    const trusted = await offerTrust(await context.project(), context);
    return {
      data: { file, setup, trusted },
      text: `Wrote ${printable(file)}`,
      notes: setup.map((command) => `Setup will run: ${command}`),
      nextActions: trusted ? [] : ["treeward trust"],
    };
  },
});
