import { TreewardError } from "./errors";

/** The session of a caller that names none. */
export const MANUAL_SESSION = "manual";

export function randomId(bytes = 5): string {
  return crypto.getRandomValues(new Uint8Array(bytes)).toHex();
}

export function digest(text: string | Uint8Array, length = 16): string {
  return new Bun.CryptoHasher("sha256").update(text).digest("hex").slice(0, length);
}

/** A file name for any id. Plain ids are their own; others keep what is readable and gain a hash, so none collide. */
export function fileNameFor(id: string): string {
  if (/^\w([\w.-]{0,98}[\w-])?$/.test(id)) return id;
  return `${id.replace(/[^\w-]+/g, "_").slice(0, 60)}~${digest(id, 10)}`;
}

/** Refuses a name that reads as a way out of the folder it will be kept in. */
export function checkName(label: string, name: string): string {
  const refuse = (problem: string) => new TreewardError("USAGE", `${label} ${problem}. Nothing was changed.`);
  if (name.trim() === "") throw refuse("is empty");
  if (name.length > 200) throw refuse("is longer than 200 characters");
  if (/^([/\\]|[a-z]:[/\\])|(^|[/\\])\.\.?([/\\]|$)/i.test(name)) {
    throw refuse(`"${name}" would escape its folder: give a name, not a path`);
  }
  return name;
}
