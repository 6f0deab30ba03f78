import { defineCommand } from "../framework/command";

export default defineCommand({
  examples: ["treeward hooks install"],
  args: {},
  run() {
    throw new Error("This command is not built yet.");
  },
});
