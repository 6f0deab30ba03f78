// Shows a command's result on the terminal's second screen, again and again.

import { isatty } from "node:tty";
import { handlingStopSignals } from "../../engine/platform/children";
import { explain } from "../../engine/platform/errors";
import { plural, printable } from "../../engine/platform/text";
import { usage } from "./parse";
import type { CommandResult } from "./result";
import { style, writeStream } from "./terminal";

const PAUSE_MS = 2000;
/** The second screen, with no cursor and no wrapping of long lines. */
const [ENTER, LEAVE] = ["\x1b[?1049h\x1b[?25l\x1b[?7l", "\x1b[?7h\x1b[?25h\x1b[?1049l"];
const [HOME, CLEAR_LINE, CLEAR_REST] = ["\x1b[H", "\x1b[2K", "\x1b[J"];
/** q, Ctrl-C and Ctrl-D. */
const QUIT_KEYS = ["q", "\x03", "\x04"];
const SUSPEND_KEY = "\x1a";

export async function keepShowing(look: () => Promise<CommandResult>): Promise<void> {
  if (!isatty(1)) throw usage("--watch needs a terminal");
  // A first look that fails is an ordinary error.
  let lines = linesOf(await look());
  const { promise: quitting, resolve: quit } = Promise.withResolvers<"quit">();
  let endPause = () => {};
  const pause = () =>
    new Promise<void>((resolve) => {
      endPause = resolve;
      setTimeout(resolve, PAUSE_MS);
    });
  const draw = () => writeStream(1, frameOf(lines));
  // The tables were laid out for the old width.
  const refit = () => endPause();
  const keys = isatty(0) ? process.stdin : undefined;
  const holdTerminal = (isHeld: boolean) => {
    keys?.setRawMode(isHeld);
    writeStream(1, isHeld ? ENTER : LEAVE);
  };
  const suspend = () => {
    holdTerminal(false);
    // To the whole job, as the terminal would send it. The call returns after `fg`.
    process.kill(0, "SIGTSTP");
    holdTerminal(true);
    draw();
    refit();
  };
  holdTerminal(true);
  keys?.on("data", (typed) => {
    if (QUIT_KEYS.some((key) => typed.includes(key))) quit("quit");
    else if (typed.includes(SUSPEND_KEY) && process.platform !== "win32") suspend();
  });
  process.stdout.on("resize", refit);
  const loop = async () => {
    for (draw(); ; draw()) {
      const next = pause()
        .then(look)
        .then(linesOf, (error) => [style.red(printable(explain(error).message))]);
      const outcome = await Promise.race([quitting, next]);
      if (outcome === "quit") return;
      lines = outcome;
    }
  };
  try {
    await handlingStopSignals(() => quit("quit"), loop);
  } finally {
    process.stdout.off("resize", refit);
    holdTerminal(false);
    keys?.pause();
  }
}

function linesOf({ text = "", warnings = [] }: CommandResult): string[] {
  return [...text.split("\n"), ...warnings.map((warning) => style.yellow(printable(warning)))];
}

/** Each line is cleared as it is written, since clearing the screen first would flicker. */
function frameOf(lines: string[]): string {
  const room = Math.max((process.stdout.rows || 24) - 2, 1);
  const more = lines.length > room ? `${plural(lines.length - room, "more line")}. ` : "";
  const footer = style.dim(`${more}As of ${new Date().toTimeString().slice(0, 8)}. Press q to quit.`);
  return HOME + [...lines.slice(0, room), "", footer].map((line) => CLEAR_LINE + line).join("\r\n") + CLEAR_REST;
}
