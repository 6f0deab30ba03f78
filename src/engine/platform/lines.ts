import { closeSync, openSync, readSync } from "node:fs";

/** Reads a file of any size a chunk at a time. Going through it again gives the lines that it has gained since. */
export class LineReader implements Iterable<string>, Disposable {
  private readonly fd: number;

  constructor(
    file: string,
    private position = 0,
    private readonly chunkBytes = 64 * 1024,
  ) {
    this.fd = openSync(file, "r");
  }

  *[Symbol.iterator](): Generator<string> {
    const chunk = Buffer.allocUnsafe(this.chunkBytes);
    const decoder = new TextDecoder();
    let unfinished = "";
    for (;;) {
      const length = readSync(this.fd, chunk, 0, chunk.length, this.position);
      if (length === 0) break;
      this.position += length;
      const lines = decoder.decode(chunk.subarray(0, length), { stream: true }).split("\n");
      lines[0] = unfinished + lines[0];
      unfinished = lines.pop() ?? "";
      yield* lines;
    }
    yield unfinished;
  }

  [Symbol.dispose](): void {
    closeSync(this.fd);
  }
}
