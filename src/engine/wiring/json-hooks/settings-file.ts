// Reads a client's settings as strictly as the client does, which would drop a bad file without a word.

import { isUtf8 } from "node:buffer";
import { existsSync, statSync } from "node:fs";
import { type ParseError, parse, printParseErrorCode } from "jsonc-parser";
import { TreewardError } from "../../platform/errors";
import { readSmallFile } from "../../platform/files";
import { MOST_SETTINGS_BYTES } from "../../platform/peek";
import { isObject } from "../../platform/text";
import type { JsonHookSettings, JsonPath, Settings } from "./client";
import { listAt, valueAt } from "./entries";
import { nodeAt } from "./json-text";

export const BOM = "\ufeff";

export interface SettingsFile {
  path: string;
  /** The whole content; undefined if there is no file. */
  content: string | undefined;
  bom: string;
  /** The content after its BOM. */
  text: string;
  settings: Settings;
}

export function readSettings(path: string, wiring: JsonHookSettings): SettingsFile {
  const content = readUtf8(path);
  const bom = content?.startsWith(BOM) ? BOM : "";
  const file = { path, content, bom, text: content?.slice(bom.length) ?? "", settings: {} };
  if (file.text.trim() === "") return file;

  const errors: ParseError[] = [];
  const settings: unknown = parse(file.text, errors, { disallowComments: !wiring.tolerates.includes("comments") });
  if (errors[0]) throw invalidAt(file, ...describeSyntax(file.text, errors[0]));
  if (!isObject(settings)) throw invalidAt(file, 0, "the settings must be one JSON object");
  return { ...file, settings };
}

/** Throws if the file is JSON, but not of a shape that the client loads and we can add to. */
export function checkShape(file: SettingsFile, wiring: JsonHookSettings): void {
  const { settings } = file;
  const events = wiring.hooks.map(({ event }) => ["hooks", event]);
  const lists = [...events, wiring.denyRules?.path, wiring.extraFoldersPath].filter((path) => path !== undefined);
  const refuse = (path: JsonPath, expected: string) =>
    invalidAt(file, nodeAt(file.text, path)?.offset ?? 0, `${path.join(".")} must be ${expected}`);

  for (const path of lists) {
    const [table, list] = [valueAt(settings, path.slice(0, -1)), valueAt(settings, path)];
    if (table !== undefined && !isObject(table)) throw refuse(path.slice(0, -1), "an object");
    if (list !== undefined && !Array.isArray(list)) throw refuse(path, "a list");
  }
  for (const path of events) {
    const malformed = listAt(settings, path).findIndex((group) => !Array.isArray(valueAt(group, ["hooks"])));
    if (malformed >= 0) throw refuse([...path, malformed], 'an object with a "hooks" list');
  }
  const [mistyped] = wiring.mistypedKeys?.(settings) ?? [];
  if (mistyped) throw refuse(...mistyped);
}

function readUtf8(path: string): string | undefined {
  if (!existsSync(path)) return undefined;
  const target = statSync(path);
  if (!target.isFile()) throw invalid(path, "this is not a file");
  if (target.size > MOST_SETTINGS_BYTES) throw invalid(path, "the file is over the limit of 1 MiB");
  const bytes = readSmallFile(path) ?? Buffer.alloc(0);
  if (bytes.includes(0)) throw invalid(path, "the file is UTF-16 or binary; save it as UTF-8");
  if (!isUtf8(bytes)) throw invalid(path, "the file is not valid UTF-8; save it as UTF-8");
  return bytes.toString();
}

function describeSyntax(text: string, { error, offset, length }: ParseError): [offset: number, problem: string] {
  const name = printParseErrorCode(error);
  const token = text.slice(offset, offset + length);
  const before = text.slice(0, offset).trimEnd();
  if (name === "InvalidCommentToken") return [offset, "a comment, which JSON does not allow"];
  if (/^[}\]]/.test(token) && before.endsWith(",")) return [before.length - 1, "a trailing comma"];
  if (/^['‘’“”]/.test(token)) return [offset, "JSON needs straight double quotes"];
  if (/^[\u00a0\u200b\ufeff]/.test(token)) return [offset, "a non-breaking or invisible space"];
  return [offset, `not valid JSON (${name.replace(/\B[A-Z]/g, " $&").toLowerCase()})`];
}

function invalidAt({ path, text }: SettingsFile, offset: number, problem: string): TreewardError {
  const lines = text.slice(0, offset).split(/\r\n|\n|\r/);
  return invalid(`${path}, line ${lines.length}, column ${(lines.at(-1)?.length ?? 0) + 1}`, problem);
}

function invalid(place: string, problem: string): TreewardError {
  return new TreewardError("SETTINGS_INVALID", `${place}: ${problem}. The file was left untouched; correct it first.`);
}
