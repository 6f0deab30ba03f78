// Tells whoever watches what long work is under way. Without a sink, as in a pipe or a hook, it does nothing.

export interface Task extends Disposable {
  /** Work that never yields must call this often, since no timer runs meanwhile. */
  update(text: string): void;
}

export interface ProgressSink {
  begin(text: string): Task;
  pause(): Disposable;
}

let sink: ProgressSink | undefined;

export function progressTo(watcher: ProgressSink): void {
  sink = watcher;
}

/** Hold the result with `using`, for as long as the work lasts. */
export function working(text: string): Task | undefined {
  return sink?.begin(text);
}

/** The same for as long as a child may read from the terminal, or write to it. */
export function lendingTerminal(): Disposable | undefined {
  return sink?.pause();
}
