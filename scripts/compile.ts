import { copyFileSync, existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { digestOfFile, digestOfInputs, isCurrent, writeStamp } from "./stamp";

export const PROJECT_DIR = join(import.meta.dir, "..");
const ENTRY = join(PROJECT_DIR, "src/main.ts");

/** A hook runs in the user's repository, whose .env and bunfig.toml preloads are not ours to obey. */
const ALWAYS = ["--compile", "--no-compile-autoload-dotenv", "--no-compile-autoload-bunfig"];
/** Leaves out the parts of Bun that we never call. Without `eval`, which only zod would try, that is far more. */
const TRIMMED = ["--trim", "--disallow-code-generation-from-strings"];
const NATIVE = ["--aot"];
/** One chunk for each lazy import, so that the gate loads only its own code. */
const PORTABLE = ["--bytecode", "--format=esm", "--splitting", "--minify"];
/** Bun's runtime for Windows is the largest, and with bytecode for every function the build would pass 100 MB. */
const FOR_WINDOWS = ["--bytecode-depth=0"];

interface CompileOptions {
  /** Absolute, or relative to the project. */
  outfile: string;
  /** Default: this machine. For any other, Bun fetches that platform's runtime once and caches it. */
  target?: Bun.Build.CompileTarget;
}

export async function compile({ outfile, target }: CompileOptions): Promise<void> {
  await compileFile(ENTRY, executableFor({ outfile, target }), flagsFor(target));
}

/** Leaves a stamp beside the executable, so it is not for a folder that will be packed. */
export async function compileUnlessCurrent(options: CompileOptions): Promise<void> {
  const executable = executableFor(options);
  const flags = flagsFor(options.target);
  const inputs = digestOfInputs(PROJECT_DIR, flags);
  if (isCurrent(executable, inputs)) return;

  const output = await compileFile(ENTRY, executable, flags);
  // After an edit during the build, nobody knows which version Bun read.
  if (digestOfInputs(PROJECT_DIR, flags) === inputs) writeStamp(executable, inputs, output);
}

/**
 * The executable takes its place by rename, so that a running one carries on. Returns its digest, taken before
 * another build can replace it.
 */
export async function compileFile(entry: string, outfile: string, flags: string[] = []): Promise<string> {
  const scratch = mkdtempSync(join(tmpdir(), "treeward-build-"));
  try {
    const named = join(scratch, basename(outfile));
    const build = [process.execPath, "build", entry, ...ALWAYS, ...flags, `--outfile=${named}`];
    const child = Bun.spawn(build, { cwd: PROJECT_DIR, stderr: "pipe" });
    const [said, complained, exitCode] = await Promise.all([child.stdout.text(), child.stderr.text(), child.exited]);
    if (exitCode !== 0) throw new Error(`The build failed:\n${said}${complained}`);

    const draft = `${outfile}.${process.pid}.tmp`;
    mkdirSync(dirname(outfile), { recursive: true });
    copyFileSync(named, draft);
    const digest = digestOfFile(draft);
    renameSync(draft, outfile);
    return digest;
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

/** For Windows, Bun would add the extension itself. */
function executableFor({ outfile, target }: CompileOptions): string {
  const extension = isForWindows(target) && !outfile.endsWith(".exe") ? ".exe" : "";
  return resolve(PROJECT_DIR, outfile + extension);
}

function flagsFor(target: string | undefined): string[] {
  if (!process.env.TREEWARD_BUILD_PORTABLE && hasNativeBuild(target)) return [...TRIMMED, ...NATIVE];
  return [
    ...TRIMMED,
    ...PORTABLE,
    ...(target ? [`--target=${target}`] : []),
    ...(isForWindows(target) ? FOR_WINDOWS : []),
  ];
}

function isForWindows(target: string | undefined): boolean {
  return target ? target.includes("windows") : process.platform === "win32";
}

/** Ahead-of-time compilation is experimental and cannot cross-compile, so it is used only where the suite runs on it. */
function hasNativeBuild(target: string | undefined): boolean {
  const isProven = process.platform === "linux" && process.arch === "x64" && existsSync("/lib64/ld-linux-x86-64.so.2");
  return isProven && !existsSync("/etc/alpine-release") && (target === undefined || target === "bun-linux-x64");
}
