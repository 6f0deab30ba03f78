// One line on stderr that says what long work is under way, and for how long.

import { readFileSync } from "node:fs";
import { STOP_SIGNALS } from "../../engine/platform/children";
import type { ProgressSink, Task } from "../../engine/platform/progress";
import { printable } from "../../engine/platform/text";
import { shorten } from "./table";
import { drawStatus, eraseStatus, forgetStatus } from "./terminal";

const DELAY_MS = 500;
const FRAME_MS = 100;
const FOREGROUND_CHECK_MS = 1000;
/** The terminal echoes Ctrl-C after the line, which could no longer be erased if that wrapped it. */
const SPARE_COLUMNS = 3;

export class StatusLine implements ProgressSink {
  /** The oldest first. */
  private readonly tasks: { text: string; since: number }[] = [];
  private pauses = 0;
  private drawnAt = 0;
  private timer: Timer | undefined;
  private isGuarded = false;
  private shellJob = { isInBackground: false, checkedAt: -Infinity };

  begin(text: string): Task {
    const task = { text, since: performance.now() };
    this.tasks.push(task);
    this.timer ??= setInterval(() => this.draw(), FRAME_MS).unref();
    return {
      update: (text) => {
        task.text = text;
        if (performance.now() - this.drawnAt >= FRAME_MS) this.draw();
      },
      [Symbol.dispose]: () => {
        this.tasks.splice(this.tasks.indexOf(task), 1);
        if (this.tasks.length > 0) return;
        clearInterval(this.timer);
        this.timer = undefined;
        eraseStatus();
      },
    };
  }

  pause(): Disposable {
    this.pauses++;
    eraseStatus();
    return { [Symbol.dispose]: () => void this.pauses-- };
  }

  /** It names the whole job, and the part of it that began last. */
  private draw(): void {
    const [job, ...parts] = this.tasks;
    const now = performance.now();
    if (!job || this.pauses > 0 || now - job.since < DELAY_MS) return;
    if (now - this.shellJob.checkedAt >= FOREGROUND_CHECK_MS)
      this.shellJob = { isInBackground: isInBackground(), checkedAt: now };
    if (this.shellJob.isInBackground) {
      forgetStatus();
      return;
    }
    this.eraseAtTheEnd();
    this.drawnAt = now;
    const text = [job, ...parts.slice(-1)].map(({ text }) => printable(text)).join(": ");
    const width = (process.stderr.columns || 80) - SPARE_COLUMNS;
    drawStatus(shorten(`${clock(now - job.since)} ${text}`, width));
  }

  /** The listeners are never removed early, because that would drop a signal that has yet to be handled. */
  private eraseAtTheEnd(): void {
    if (this.isGuarded) return;
    this.isGuarded = true;
    process.on("exit", eraseStatus);
    for (const signal of STOP_SIGNALS) {
      const stop = () => {
        eraseStatus();
        if (process.listenerCount(signal) > 1) return;
        // Nobody else deals with it, so it must end us as it would have without this listener.
        process.off(signal, stop);
        process.kill(process.pid, signal);
      };
      process.prependListener(signal, stop);
    }
  }
}

/** After `&` or `bg`, the line belongs to the shell's prompt. Where the system does not tell, we take it to be ours. */
function isInBackground(): boolean {
  try {
    const [own, terminals = 0] = processGroups().map(Number);
    return terminals > 0 && terminals !== own;
  } catch {
    return false;
  }
}

/** Our process group, and the terminal's foreground group. */
function processGroups(): (string | undefined)[] {
  if (process.platform === "linux") {
    const fields = readFileSync("/proc/self/stat", "utf8")
      .replace(/^.*\) /s, "")
      .split(" ");
    return [fields[2], fields[5]];
  }
  const { stdout } = Bun.spawnSync(["/bin/ps", "-o", "pgid=", "-o", "tpgid=", "-p", `${process.pid}`]);
  return stdout.toString().trim().split(/\s+/);
}

function clock(ms: number): string {
  const seconds = Math.floor(ms / 1000);
  return `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
}
