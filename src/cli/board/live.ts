// `list --watch`: the board on the second screen, with a selection, a pane and keys.

import { isatty } from "node:tty";
import { handlingStopSignals } from "../../engine/platform/children";
import { explain } from "../../engine/platform/errors";
import { plural, printable } from "../../engine/platform/text";
import { pulseOf } from "../../engine/reporting/pulse";
import { usage } from "../framework/parse";
import { shorten } from "../framework/table";
import { dropTypedAhead, style, terminalWidth, writeStream } from "../framework/terminal";
import type { Group } from "../framework/tree";
import { act, appliesTo, KEY_HELP } from "./actions";
import { Bell } from "./bell";
import type { Listed, Listing } from "./inventory";
import { renderListing, wrap } from "./inventory";
import { PANE_HEIGHT, renderPane } from "./pane";
import type { Row } from "./rows";
import { keyOf, rowsOf } from "./rows";
import { Screen } from "./screen";
import { POINTER } from "./tables";

const TICK_MS = 1000;
/** Changes that no hook reports are found by polling. The pause grows with the cost of a look, to keep that cheap. */
const PAUSE = { timesTheCost: 300, leastMs: 2000, mostMs: 120_000 };
/** A hook runs before its call, so what the call did shows only a little later. */
const ECHO_MS = 3000;
const MOVES: Record<string, number> = { up: -1, k: -1, down: 1, j: 1, pageup: -10, pagedown: 10, home: -1e9, end: 1e9 };
/** Shown even when a narrow terminal cuts off the help for the other keys. */
const QUIT_HELP = "  q quit";
const QUIT_KEYS = ["q", "ctrl-c", "ctrl-d"];

export async function keepShowing(commands: Group, look: () => Promise<Listing>): Promise<void> {
  if (!isatty(1)) throw usage("--watch needs a terminal");
  await new LiveBoard(commands, look).run();
}

class LiveBoard {
  private readonly screen = new Screen((key) => this.press(key));
  private readonly end = Promise.withResolvers<void>();
  private listing: Listing = { repositories: [], warnings: [], isEverywhere: false };
  private problem: string | undefined;
  /** The key follows a row when the order changes. The place is used once that row has gone. */
  private selection = { key: "", place: 0 };
  private firstLine = 0;
  /** A fingerprint of the state at the last look. Set it to undefined to force another look. */
  private pulse: string | undefined;
  private nextLookAt = 0;
  private isLooking = false;
  private isActing = false;
  private readonly bell = new Bell();

  constructor(
    private readonly commands: Group,
    private readonly look: () => Promise<Listing>,
  ) {}

  async run(): Promise<void> {
    // A first look that fails is an ordinary error.
    await this.lookAgain();
    const refit = () => {
      this.screen.forgetFrame();
      this.guarded(() => this.draw());
    };
    const timer = setInterval(() => this.guarded(() => this.tick()), TICK_MS);
    process.stdout.on("resize", refit);
    try {
      this.screen.take();
      this.draw();
      // Ctrl-C during a command is meant for that command.
      const stop = (signal: NodeJS.Signals) => (this.isActing && signal === "SIGINT" ? undefined : this.end.resolve());
      await handlingStopSignals(stop, () => this.end.promise);
    } finally {
      clearInterval(timer);
      process.stdout.off("resize", refit);
      this.screen.giveBack();
    }
  }

  private async tick(): Promise<void> {
    if (this.isActing) return;
    const hasChanged = !this.isLooking && this.pulseNow() !== this.pulse;
    if (hasChanged || (!this.isLooking && Date.now() >= this.nextLookAt)) {
      this.problem = await this.lookAgain().then(
        () => undefined,
        (error) => explain(error).message,
      );
      if (hasChanged) this.nextLookAt = Math.min(this.nextLookAt, Date.now() + ECHO_MS);
    }
    this.draw();
  }

  private async lookAgain(): Promise<void> {
    const began = Date.now();
    this.isLooking = true;
    // Taken first, so that a change during the look is not missed.
    this.pulse = this.pulseNow();
    try {
      this.listing = await this.look();
    } finally {
      const pause = Math.min(Math.max((Date.now() - began) * PAUSE.timesTheCost, PAUSE.leastMs), PAUSE.mostMs);
      this.nextLookAt = Date.now() + pause;
      this.isLooking = false;
    }
    if (this.bell.isDueFor(this.rows.map(({ row }) => row))) this.screen.ring();
  }

  private pulseNow(): string {
    return this.listing.repositories.map(({ project, inventory }) => pulseOf(project, inventory)).join();
  }

  private press(key: string): void {
    this.guarded(async () => {
      const { row, listed = this.listing.repositories[0], place } = this.selected;
      if (QUIT_KEYS.includes(key)) return this.end.resolve();
      if (key === "ctrl-z") this.screen.suspend();
      else if (key === "r") this.pulse = undefined;
      else if (key in MOVES) this.selection = { key: "", place: Math.max(place + (MOVES[key] ?? 0), 0) };
      else if (listed && appliesTo(key, row)) await this.runCommand(key, listed, row);
      this.draw();
    });
  }

  private async runCommand(key: string, { project }: Listed, row: Row | undefined): Promise<void> {
    this.isActing = true;
    this.screen.giveBack();
    if (await act(this.commands, key, { project, row, isEverywhere: this.listing.isEverywhere })) {
      await dropTypedAhead();
      writeStream(1, style.dim("Press a key to return to the board.\n"));
      await this.screen.anyKey();
    }
    this.screen.take();
    this.isActing = false;
    this.pulse = undefined;
    await this.tick();
  }

  private get rows(): { row: Row; listed: Listed }[] {
    return this.listing.repositories.flatMap((listed) => rowsOf(listed.inventory).map((row) => ({ row, listed })));
  }

  private get selected(): { row?: Row; listed?: Listed; place: number } {
    const rows = this.screen.hasKeys ? this.rows : [];
    const found = rows.findIndex(({ row }) => keyOf(row) === this.selection.key);
    const place = found >= 0 ? found : Math.max(Math.min(this.selection.place, rows.length - 1), 0);
    const chosen = rows[place];
    this.selection = { key: chosen ? keyOf(chosen.row) : "", place };
    return { ...chosen, place };
  }

  private draw(): void {
    const { listing, problem, screen } = this;
    const [{ row }, width] = [this.selected, terminalWidth()];
    const linesOf = (text: string) => wrap(printable(text)).split("\n");
    const lines = [
      ...(problem ? linesOf(problem).map(style.red) : []),
      ...renderListing(listing, row).split("\n"),
      ...listing.warnings.flatMap(linesOf).map(style.magenta),
    ];
    const pane = row && screen.height >= 2 * PANE_HEIGHT ? renderPane(row, width) : [];
    const room = Math.max(screen.height - pane.length - 2, 1);

    // The top is shown whenever the selected row leaves room for it, since it says who needs the person.
    const at = lines.findIndex((line) => Bun.stripANSI(line).startsWith(POINTER));
    this.firstLine = at < room ? 0 : Math.min(Math.max(this.firstLine, at - room + 1), at);
    const visible = Array.from({ length: room }, (_, index) => lines[this.firstLine + index] ?? "");
    const hidden = lines.length - Math.min(room, lines.length - this.firstLine);
    const help = screen.hasKeys
      ? shorten(`↑↓  ${KEY_HELP}`, Math.max(width - QUIT_HELP.length, 2)) + QUIT_HELP
      : "Press Ctrl-C to quit.";
    const more = hidden > 0 ? plural(hidden, "more line") : "";
    screen.draw([...visible, style.dim(more), ...pane, style.dim(shorten(help, width))]);
  }

  /** What fails in a timer or at a key ends the board like any other error, with the terminal given back first. */
  private guarded(task: () => unknown): void {
    Promise.try(task).catch(this.end.reject);
  }
}
