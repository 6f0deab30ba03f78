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

/**
 * One message for a terminal or an agent. A line break in it may come from a file's name, so every line after the
 * first is marked as a continuation, and none can pass for a message of its own.
 */
export function printableMessage(text: string): string {
  return printableLines(text).replaceAll("\n", "\n  | ");
}

/** An agent's or a person's words as one short line. A long text keeps its start, and its end, where a question stands. */
export function excerpt(text: string, most: number): string {
  const plain = (part: string) =>
    Bun.stripANSI(part)
      .replace(/[\s\p{Cc}\u2028-\u202e\u2066-\u2069]+/gu, " ")
      .trim();
  const whole = plain(text.length > most * 20 ? `${text.slice(0, most * 10)} ${text.slice(-most * 10)}` : text);
  if (whole.length <= most) return whole;
  const half = Math.floor(most / 2) - 2;
  return `${whole.slice(0, half)} … ${whole.slice(-half)}`.toWellFormed();
}

/** Whether whoever called us types into PowerShell. On Windows only Git Bash sets this variable. */
export const IN_POWERSHELL = process.platform === "win32" && !process.env.MSYSTEM;

/** Between two commands of a hint. Windows PowerShell has no `&&`. */
export const THEN = IN_POWERSHELL ? "; " : " && ";

/** One word of a hint, for the caller's shell. */
export function quote(word: string): string {
  return IN_POWERSHELL ? quoteForPowerShell(word) : quoteForSh(word);
}

export function quoteForSh(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

/** PowerShell takes curly quotes for straight ones, and may rewrite a bare word that reads as a number. */
export function quoteForPowerShell(word: string): string {
  return /^(--[a-z-]+|-C|[a-z/][\w./-]*)$/i.test(word) ? word : `'${word.replace(/['‘’‚‛]/g, "$&$&")}'`;
}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** "a, b, c and 4 more", on one line. */
export function someOf(items: readonly string[], most = 3): string {
  const shown = items.slice(0, most).map(printable).join(", ");
  return items.length > most ? `${shown} and ${items.length - most} more` : shown;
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
