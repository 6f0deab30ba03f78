import { createConsola } from "consola/core";
import { printableLines } from "../../engine/platform/text";
import { writeStream } from "./streams";
import { errorStyle } from "./style";

const PREFIXES: Record<string, string> = {
  warn: `${errorStyle.yellow("warning:")} `,
  error: `${errorStyle.red("error:")} `,
  info: `${errorStyle.cyan("next:")} `,
};

/** Everything that is not the answer. It goes to stderr, with no control character of anyone else's. */
export const narrator = createConsola({
  throttle: 0,
  reporters: [
    {
      log: ({ type, args }) => writeStream(2, `${PREFIXES[type] ?? ""}${printableLines(args.join(" "))}\n`),
    },
  ],
});
