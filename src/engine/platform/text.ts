/** One line that is safe on a terminal: control and text-direction characters are spelled out. */
export function printable(text: string): string {
  return text.replace(/[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu, (char) => {
    return `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`;
  });
}

/** Like `printable`, for text whose line breaks and tabs are meant. */
export function printableLines(text: string): string {
  return text.replaceAll("\r\n", "\n").replace(/[^\n\t]+/g, printable);
}

/** One word for a POSIX shell. */
export function quote(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** "a, b, c and 4 more". */
export function someOf(items: readonly string[], most = 3): string {
  const shown = items.slice(0, most).join(", ");
  return items.length > most ? `${shown} and ${items.length - most} more` : shown;
}

/** The candidate that `word` is most likely a slip for. */
export function nearest(word: string, candidates: readonly string[], tolerance = Infinity): string | undefined {
  const ranked = candidates.map((candidate) => ({ candidate, distance: editDistance(word, candidate) }));
  const [best] = ranked.sort((a, b) => a.distance - b.distance);
  return best && best.distance <= tolerance ? best.candidate : candidates.find((name) => name.startsWith(word));
}

function editDistance(from: string, to: string): number {
  let above = Array.from({ length: to.length + 1 }, (_, column) => column);
  for (const [row, char] of [...from.slice(0, 100)].entries()) {
    const line = [row + 1];
    for (let column = 0; column < to.length; column++) {
      const replaced = (above[column] ?? 0) + (char === to[column] ? 0 : 1);
      line.push(Math.min(replaced, (above[column + 1] ?? 0) + 1, (line[column] ?? 0) + 1));
    }
    above = line;
  }
  return above[to.length] ?? 0;
}

/** Decodes a file as editors save it: UTF-8 with or without a BOM, or UTF-16 with one. */
export function decodeText(bytes: Uint8Array): string {
  const marker = ((bytes[0] ?? 0) << 8) | (bytes[1] ?? 0);
  const encoding = marker === 0xfffe ? "utf-16le" : marker === 0xfeff ? "utf-16be" : "utf-8";
  return new TextDecoder(encoding as Bun.Encoding).decode(bytes);
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
