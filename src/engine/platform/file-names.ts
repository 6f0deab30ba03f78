// A file's name is bytes, and need not be UTF-8. In a string, each stray byte stands as a private-use character.

const FIRST_STAND_IN = 0x10ff00;
const STAND_INS = /([\u{10ff80}-\u{10ffff}])/u;
const NOT_PLAIN = /[\ufffd\u{10ff80}-\u{10ffff}]/u;

/** Whether decoding as UTF-8 gave `text` without loss. */
export function isPlain(text: string): boolean {
  return !NOT_PLAIN.test(text);
}

export function decodeLossless(bytes: Buffer): string {
  const text = bytes.toString();
  if (isPlain(text)) return text;
  return bytes.toString("latin1").replace(/[\x80-\xff]+/g, (run) => {
    const own = Buffer.from(run, "latin1");
    if (isPlain(own.toString())) return own.toString();
    return Array.from(own, (byte) => String.fromCodePoint(FIRST_STAND_IN + byte)).join("");
  });
}

/** The reverse of `decodeLossless`. */
export function encodeLossless(text: string): Buffer {
  const byteFor = (standIn: string) => Buffer.of((standIn.codePointAt(0) ?? 0) - FIRST_STAND_IN);
  return Buffer.concat(text.split(STAND_INS).map((part, index) => (index % 2 ? byteFor(part) : Buffer.from(part))));
}

/** A path as the file system must be given it. */
export function onDisk(path: string): string | Buffer {
  return STAND_INS.test(path) ? encodeLossless(path) : path;
}
