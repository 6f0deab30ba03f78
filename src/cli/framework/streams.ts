import { writeSync } from "node:fs";
import { errnoOf } from "../../engine/platform/errors";

/** Writes all of `text` before returning, so that exiting cuts nothing off. A reader that has left is no error. */
export function writeStream(fd: 1 | 2, text: string): void {
  const bytes = Buffer.from(text);
  for (let written = 0; written < bytes.length; ) {
    try {
      written += writeSync(fd, bytes, written);
    } catch (error) {
      if (errnoOf(error) !== "EAGAIN") return;
      Bun.sleepSync(1);
    }
  }
}
