import { writeStream } from "./streams";

/** Asks on stderr, so that stdout stays the answer. Anything but yes is no. */
export async function confirm(question: string): Promise<boolean> {
  writeStream(2, `${question} [y/N] `);
  for await (const line of console) return /^y(es)?$/i.test(line.trim());
  return false;
}
