import { runEntryPoint } from "../entrypoints/entry-points";
import { defineCommand } from "./framework/command";
import type { Leaf } from "./framework/tree";

/** Gives a hook's entry point its place in the help. A client's own call never comes this way. */
export function hookLeaf(name: string, summary: string): Leaf {
  const command = defineCommand({
    details: "`treeward hooks install` has the agent call this, with a JSON payload on stdin.",
    examples: [`treeward ${name} < payload.json`],
    args: { agent: { type: "string", valueHint: "ID", completes: "agent", description: "The client that is calling" } },
    async run({ agent }, { dir }) {
      const flags = [...(agent ? ["--agent", agent] : []), ...(dir === process.cwd() ? [] : ["--project", dir])];
      return { data: {}, exitCode: await runEntryPoint([...name.split(" "), ...flags]) };
    },
  });
  return { summary, load: async () => ({ default: command }) };
}
