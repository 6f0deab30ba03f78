// The terminal's second screen, and its keys. However this process ends, short of SIGKILL, the terminal is given back.

import { emitKeypressEvents, type Key } from "node:readline";
import { isatty } from "node:tty";
import { writeStream } from "../framework/terminal";

/** The second screen, with no cursor and no wrapping of long lines. */
const [ENTER, LEAVE] = ["\x1b[?1049h\x1b[?25l\x1b[?7l", "\x1b[?7h\x1b[?25h\x1b[?1049l"];
const [HOME, CLEAR_LINE, BELL] = ["\x1b[H", "\x1b[2K", "\x07"];

export class Screen {
  /** Undefined if stdin is not a terminal. */
  private readonly keys = isatty(0) ? process.stdin : undefined;
  private isHeld = false;
  private shown = "";

  /** A key's name is "up", "q", "P" or "ctrl-c". */
  constructor(private readonly onKey: (name: string) => void) {
    if (this.keys) emitKeypressEvents(this.keys);
    process.on("exit", () => this.giveBack());
  }

  get hasKeys(): boolean {
    return this.keys !== undefined;
  }

  get height(): number {
    return process.stdout.rows || 24;
  }

  take(): void {
    this.isHeld = true;
    this.shown = "";
    this.keys?.setRawMode(true).on("keypress", this.passKey).resume();
    writeStream(1, ENTER);
  }

  giveBack(): void {
    if (!this.isHeld) return;
    this.isHeld = false;
    writeStream(1, LEAVE);
    this.keys?.off("keypress", this.passKey).pause();
    this.keys?.setRawMode(false);
  }

  /** The lines fill the screen. Each is cleared as it is written, since clearing the screen first would flicker. */
  draw(lines: string[]): void {
    const frame = HOME + lines.map((line) => CLEAR_LINE + line).join("\r\n");
    if (this.isHeld && frame !== this.shown) writeStream(1, frame);
    this.shown = frame;
  }

  /** A terminal that is resized may have moved or cut what it showed. */
  forgetFrame(): void {
    this.shown = "";
  }

  ring(): void {
    writeStream(1, BELL);
  }

  /** In raw mode, Ctrl-Z sends no signal, so we send it ourselves. The call returns after `fg`. */
  suspend(): void {
    if (process.platform === "win32") return;
    this.giveBack();
    process.kill(0, "SIGTSTP");
    this.take();
  }

  /** Waits for a key on the ordinary screen. Call it after `giveBack`. */
  async anyKey(): Promise<void> {
    const { promise, resolve } = Promise.withResolvers();
    this.keys?.setRawMode(true).once("keypress", resolve).resume();
    await promise;
    this.keys?.setRawMode(false).pause();
  }

  private readonly passKey = (typed: string | undefined, { name = "", ctrl }: Key) =>
    this.onKey(ctrl ? `ctrl-${name}` : /^[a-z]$/i.test(typed ?? "") ? (typed as string) : name);
}
