import { type CommandDef, type ParsedArgs, runCommand } from "citty";
import { errnoOf } from "../../engine/platform/errors";
import type { Context } from "./context";
import type { Flags } from "./flags";
import type { CheckedWords } from "./parse";
import { usage } from "./parse";
import type { CommandResult } from "./result";
import type { Command } from "./tree";

interface Definition<Defined extends Flags> extends Pick<Command, "details" | "examples" | "trailing"> {
  args: Defined;
  run(args: ParsedArgs<Defined>, context: Context): CommandResult | Promise<CommandResult>;
}

export function defineCommand<const Defined extends Flags>({ run, ...described }: Definition<Defined>): Command {
  return {
    ...described,
    async run({ args, data }) {
      const context: Context = data;
      const result = await Promise.try(() => run(args as ParsedArgs<Defined>, context)).catch(async (error) => {
        throw context.agent ? await (await import("./sandbox")).advisedError(error, context) : error;
      });
      if (context.agent && result.failure)
        result.failure = await (await import("./sandbox")).advisedFailure(result, context);
      context.noteUse();
      return { ...result, warnings: [...new Set([...(result.warnings ?? []), ...context.configWarnings()])] };
    },
  };
}

/** Has citty parse the words and run the command. */
export async function runWith(command: Command, { rawArgs }: CheckedWords, data: Context): Promise<CommandResult> {
  const { result } = await runCommand(command as CommandDef, { rawArgs, data }).catch((error) => {
    throw errnoOf(error) === "EARG" ? usage(Bun.stripANSI(error.message).replace(/\.$/, "")) : error;
  });
  return result as CommandResult;
}
