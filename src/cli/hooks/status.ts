import { defineCommand } from "../framework/command";

export default defineCommand({
  examples: ["treeward hooks status"],
  args: {},
  run() {
    throw new Error("This command is not built yet.");
  },
});
