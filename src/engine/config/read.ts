import { statSync } from "node:fs";
import * as z from "zod/mini";
import { TreewardError } from "../platform/errors";
import { entryAt, readText } from "../platform/files";
import { nearest } from "../platform/spelling";
import { isObject } from "../platform/text";
import { type ConfigFile, configFileSchema } from "./schema";

/** A missing file reads as an empty one. An error gives the file, the key and the fix. */
export function readConfigFile(file: string): ConfigFile {
  const text = readPlainFile(file);
  if (text === undefined) return {};
  const checked = z.safeParse(configFileSchema, parseToml(file, text), { reportInput: true });
  if (checked.success) return checked.data;
  const problems = new Map(checked.error.issues.reverse().map((issue) => [issue.path.join("."), describe(issue)]));
  throw invalid([...problems.values()].reverse().map((problem) => `${file}: ${problem}`));
}

export function readPlainFile(file: string): string | undefined {
  // A clone can hold a link to a device, which would never end or would eat a hook's payload.
  const target = entryAt(file) && statSync(file, { throwIfNoEntry: false });
  if (target && !target.isFile()) throw invalid([`${file} must be a plain file, or a link to one.`]);
  const text = readText(file);
  const garbled = text?.split("\n").findIndex((line) => line.includes("\ufffd") && !/^\s*#/.test(line)) ?? -1;
  if (garbled >= 0) throw invalid([`${file}:${garbled + 1}: this line is not UTF-8. Save the file as UTF-8.`]);
  return text;
}

function invalid(problems: string[]): TreewardError {
  return new TreewardError("CONFIG_INVALID", `${problems.join("\n")}\nNothing was changed.`);
}

function parseToml(file: string, text: string): unknown {
  const problem = syntaxProblem(text);
  if (problem === undefined) return Bun.TOML.parse(text);
  // The parser names no position; the fault is on the first line that makes it complain in the same words.
  const lines = text.split(/\r\n|\n|\r/);
  const found = lines.findIndex((_, index) => syntaxProblem(lines.slice(0, index + 1).join("\n")) === problem);
  const place = found < 0 ? file : `${file}:${found + 1}`;
  throw invalid([`${place}: ${problem}.${hintFor(lines[found] ?? text, problem)}`]);
}

function syntaxProblem(text: string): string | undefined {
  try {
    Bun.TOML.parse(text);
    return undefined;
  } catch (error) {
    return (error as Error).message.replace(/^TOML Parse error: /, "");
  }
}

function hintFor(line: string, problem: string): string {
  if (/[‘’“”]/.test(line)) return " Replace the curly quotes with straight ones.";
  if (/[\u00a0\u200b]/.test(line)) return " Replace the non-breaking or invisible space with a plain one.";
  if (/\r(?!\n)/.test(line)) return " Save the file with LF or CRLF line ends.";
  if (line.includes("\0")) return " Save the file as UTF-8.";
  if (problem.includes("escape")) return " Put text with backslashes in 'single quotes'.";
  return /=\s*[^\s"'[{]/.test(line) ? ' Text and durations need quotes: key = "30m".' : "";
}

function describe(issue: z.core.$ZodIssue): string {
  const place = issue.path.join(".");
  if (issue.code === "unrecognized_keys") {
    return issue.keys.map((name) => describeUnknown(issue.path.map(String), name)).join(" ");
  }
  if (issue.input === undefined) return `${place} is missing; it must be ${issue.message}.`;
  return `${place} must be ${issue.message}, not ${JSON.stringify(issue.input)}.`;
}

function describeUnknown(table: string[], name: string): string {
  const where = table.length > 0 ? `in [${table.join(".")}]` : "at the top level";
  const rightTable = keysOf([]).find((other) => keysOf([other]).includes(name));
  const fix = rightTable ? `It belongs under [${rightTable}].` : `Did you mean "${nearest(name, keysOf(table))}"?`;
  return `unknown key "${name}" ${where}. ${fix}`;
}

function keysOf(table: string[]): string[] {
  let node: unknown = configJsonSchema();
  for (const name of table) {
    if (isObject(node)) node = isObject(node.properties) ? node.properties[name] : node.additionalProperties;
  }
  return isObject(node) && isObject(node.properties) ? Object.keys(node.properties) : [];
}

export function configJsonSchema(): object {
  return z.toJSONSchema(configFileSchema, { target: "draft-7" });
}
