import * as z from "zod/mini";
import { explain, TreewardError } from "../platform/errors";
import { readSmallFile } from "../platform/files";
import { nearest } from "../platform/spelling";
import { decodeText, isObject, printable } from "../platform/text";
import { dropKey, type Settings } from "./declared";
import { type ConfigFile, configFileSchema } from "./schema";

type Issue = z.core.$ZodIssue;

const MOST_PROBLEMS_SHOWN = 10;
const UNCHANGED = "\nNothing was changed.";

/** What a file says, less the keys that are wrong. Each problem gives the file, the key and the fix. */
export function salvageConfigFile(file: string): { content: ConfigFile; problems: string[] } {
  let parsed: object;
  try {
    parsed = parseToml(file, readPlainFile(file) ?? "");
  } catch (error) {
    return { content: {}, problems: [explain(error).message.replace(UNCHANGED, "")] };
  }
  const checked = z.safeParse(configFileSchema, parsed, { reportInput: true });
  if (checked.success) return { content: checked.data, problems: [] };
  const issues = checked.error.issues.flatMap((issue): Issue[] =>
    issue.code === "unrecognized_keys" ? issue.keys.map((name) => ({ ...issue, keys: [name] })) : [issue],
  );
  const firsts = [...Map.groupBy(issues, (issue) => pathOf(issue).join(".")).values()].flatMap((same) => same[0] ?? []);
  const problems = firsts.slice(0, MOST_PROBLEMS_SHOWN).map((issue) => `${file}: ${describe(issue)}`);
  if (firsts.length > problems.length) problems.push(`${file}: and ${firsts.length - problems.length} more.`);
  for (const issue of firsts) dropKey(parsed, settingAround(pathOf(issue)));
  return { content: z.safeParse(configFileSchema, parsed).data ?? {}, problems };
}

/** A missing file reads as an empty one. */
export function readConfigFile(file: string): Settings {
  const { content, problems } = salvageConfigFile(file);
  if (problems.length > 0) throw invalid(problems);
  return content;
}

export function readPlainFile(file: string): string | undefined {
  let bytes: Buffer | undefined;
  try {
    bytes = readSmallFile(file);
  } catch (error) {
    throw explain(error).code === "UNSAFE_PATH" ? invalid([explain(error).message]) : error;
  }
  const text = bytes && decodeText(bytes);
  const garbled = text?.split("\n").findIndex((line) => line.includes("\ufffd") && !/^\s*#/.test(line)) ?? -1;
  if (garbled >= 0) throw invalid([`${file}:${garbled + 1}: this line is not UTF-8. Save the file as UTF-8.`]);
  return text;
}

export function invalid(problems: string[]): TreewardError {
  return new TreewardError("CONFIG_INVALID", problems.map(printable).join("\n") + UNCHANGED);
}

function pathOf(issue: Issue): string[] {
  return [...issue.path.map(String), ...(issue.code === "unrecognized_keys" ? issue.keys : [])];
}

/** What to drop for a fault at `path`. A list or a resource goes whole, since a part of one could do harm. */
function settingAround(path: string[]): string[] {
  return path.slice(0, path[0] === "roles" || path[1] === "resources" ? 3 : 2);
}

function parseToml(file: string, text: string): object {
  const problem = syntaxProblem(text);
  if (problem === undefined) return Bun.TOML.parse(text);
  const lines = text.split(/\r\n|\n|\r/);
  // Most faults show without the lines before them. A key that is set twice does not.
  const found = faultyLine(lines, problem, "alone") ?? faultyLine(lines, problem, "in context");
  const place = found === undefined ? file : `${file}:${found + 1}`;
  throw invalid([`${place}: ${problem.slice(0, 200)}.${hintFor(lines[found ?? -1] ?? text, problem)}`]);
}

/** The parser names no position. The shortest run of lines that draws the same complaint ends with the faulty one. */
function faultyLine(lines: string[], problem: string, how: "alone" | "in context"): number | undefined {
  let [start, low, high] = [0, 0, lines.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    const complaint = syntaxProblem(lines.slice(start, middle + 1).join("\n"));
    if (complaint === problem) high = middle;
    else low = middle + 1;
    if (complaint === undefined && how === "alone") start = low;
  }
  return low < lines.length ? low : undefined;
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
  if (/^\s*```/.test(line)) return " Remove the Markdown fence that was pasted with the text.";
  if (line.includes("\0")) return " Save the file as UTF-8.";
  if (problem.includes("escape")) return " Put text with backslashes in 'single quotes'.";
  return /=\s*[^\s"'[{]/.test(line) ? ' Text and durations need quotes: key = "30m".' : "";
}

function describe(issue: Issue): string {
  const place = issue.path.join(".");
  if (issue.code === "unrecognized_keys") {
    return issue.keys.map((name) => describeUnknown(issue.path.map(String), name.slice(0, 200))).join(" ");
  }
  if (issue.input === undefined) return `${place} is missing; it must be ${issue.message}.`;
  return `${place} must be ${issue.message}, not ${JSON.stringify(issue.input).slice(0, 200)}.`;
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
