// sed and awk, whose scripts can write files and run commands.

import { isLiteral, mayHideOption } from "./words";

// Seds differ on whether a slash in brackets ends a pattern, so such a pattern is not followed.
const SED_PATTERN = /(?:[^/\\[\n]|\\.|\[\^?[^/\\[\]^\n][^/\\[\]\n]*\])*/.source;
const SED_ADDRESS = String.raw`(?:[+~]?\d+(?:~\d+)?|\$|/${SED_PATTERN}/I?)`;
const SED_ACTION = String.raw`(?:[pdq=]|s/${SED_PATTERN}/(?:[^/\\\n]|\\.)*/[gipI\d]*)`;
const SED_COMMAND = String.raw`(?:${SED_ADDRESS}(?:,${SED_ADDRESS})?)? *!?(?:\{|${SED_ACTION} *(?=[;}\n]|$))|[;} \n]`;
const SED_FLAGS = /^-[nErsuz]+$|^--(?:quiet|silent|regexp-extended)$/;

/** Redirections, pipes, `system` and gawk's directives. `>=` and `||` are none of these. */
const AWK_ACTS = /system|@|>(?!=)|(?<!\|)\|(?!\|)|\\\n/;

export function sedOnlyPrints(args: readonly string[]): boolean {
  let hasScript = false;
  for (let at = 0; at < args.length; at++) {
    const arg = args[at] ?? "";
    if (SED_FLAGS.test(arg)) continue;
    const announcesScript = /^-[nEr]*e$/.test(arg);
    if (!announcesScript && (arg.startsWith("-") || mayHideOption(arg))) return false;
    if (announcesScript || !hasScript) {
      if (!isPrintingScript(announcesScript ? (args[++at] ?? "") : arg)) return false;
      hasScript = true;
    }
  }
  return hasScript;
}

function isPrintingScript(script: string): boolean {
  if (!isLiteral(script)) return false;
  // One space stands for many, so that no run of them is searched twice.
  return script.replace(/ +/g, " ").replace(new RegExp(SED_COMMAND, "gy"), "") === "";
}

export function awkOnlyPrints(args: readonly string[]): boolean {
  const [first = ""] = args;
  const scriptAt = first === "-F" ? 2 : first.startsWith("-F") ? 1 : 0;
  const script = args[scriptAt] ?? "";
  if (!args.slice(0, scriptAt + 1).every(isLiteral) || args.some(mayHideOption)) return false;
  return !args.slice(scriptAt).some((arg) => arg.startsWith("-")) && !AWK_ACTS.test(script);
}
