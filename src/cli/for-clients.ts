import { runEntryPoint } from "../entrypoints/entry-points";
import { defineCommand } from "./framework/command";
import { readOwnCommands } from "./framework/for-gate";
import type { Leaf } from "./framework/tree";

/** Lists a hook's entry point in the help. Clients' calls skip this, since main.ts starts the entry point directly. */
export function forClients(name: string, { hasPayload = true } = {}): Pick<Leaf, "isForClients" | "load"> {
  const command = defineCommand({
    details: `\`treeward hooks install\` has the agent call this${hasPayload ? ", with a JSON payload on stdin" : ""}.`,
    examples: [`treeward ${name}${hasPayload ? " < payload.json" : ""}`],
    args: { agent: { type: "string", valueHint: "ID", completes: "agent", description: "The client that is calling" } },
    async run({ agent }, { dir, commands }) {
      const flags = [...(agent ? ["--agent", agent] : []), ...(dir === process.cwd() ? [] : ["--project", dir])];
      return {
        data: {},
        exitCode: await runEntryPoint([...name.split(" "), ...flags], (words) => readOwnCommands(commands, words)),
      };
    },
  });
  return { isForClients: true, load: async () => ({ default: command }) };
}
