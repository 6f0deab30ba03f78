import { defineCommand } from "./framework/command";

export default defineCommand({
  examples: ["treeward doctor"],
  args: {},
  run() {
    throw new Error("This command is not built yet.");
  },
});
