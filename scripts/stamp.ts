// The stamp beside an executable says what it was built from and what came out, so that a build can be skipped.

import { existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";

/** Whole folders, so that an added or deleted file counts. What is installed may differ from what is locked. */
const INPUTS = [
  "src/**",
  "node_modules/**",
  "scripts/{build,compile,stamp}.ts",
  "{package.json,package-lock.json,bun.lock,tsconfig.json,bunfig.toml}",
];

/** Changes whenever the executable that Bun would build from this project with these flags could. */
export function digestOfInputs(project: string, flags: string[]): string {
  const scan = (pattern: string) => [
    ...new Bun.Glob(pattern).scanSync({ cwd: project, dot: true, followSymlinks: true }),
  ];
  const files = INPUTS.flatMap(scan).sort();
  const inputs = {
    files: files.map((file) => [file, digestOfFile(join(project, file))]),
    flags,
    bun: digestOfFile(process.execPath),
    // Bun reads these itself while it builds.
    variables: [process.env.NODE_ENV, process.env.BUN_OPTIONS],
  };
  return Bun.SHA256.hash(JSON.stringify(inputs), "hex");
}

/** A quick hash is enough, because it has to notice accidents and not forgeries. */
export function digestOfFile(file: string): string {
  return `${statSync(file).mode.toString(8)}-${Bun.hash.xxHash3(readFileSync(file)).toString(16)}`;
}

export function isCurrent(executable: string, inputs: string): boolean {
  const stamp = stampFile(executable);
  if (!existsSync(executable) || !existsSync(stamp)) return false;
  return readFileSync(stamp, "utf8") === stampText(inputs, digestOfFile(executable));
}

export function writeStamp(executable: string, inputs: string, output: string): void {
  writeFileSync(stampFile(executable), stampText(inputs, output));
}

function stampFile(executable: string): string {
  return join(dirname(executable), `.${basename(executable)}.stamp`);
}

function stampText(inputs: string, output: string): string {
  return `inputs ${inputs}\noutput ${output}\n`;
}
