// Checks what came out of an archive, since that is what people will get.

import { existsSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { version } from "../../package.json";
import { unpack } from "./archive";
import { executableName, type Platform } from "./platforms";
import { run } from "./run";
import { signatureFault } from "./signature";

const MOST_BYTES = 100_000_000;
/** Where Debian's libc6-arm64-cross puts the libraries that qemu needs. */
const ARM_LIBRARIES = "/usr/aarch64-linux-gnu";

/** Throws if the archive is wrong. Otherwise says how far this machine could check it. */
export function verify(platform: Platform, archive: string, scratch: string): string {
  unpack(archive, scratch);
  const executable = join(scratch, executableName(platform));
  const format = run(["file", "--brief", executable]);
  if (!platform.format.test(format)) throw new Error(`${archive} holds the wrong kind of executable: ${format}`);
  const { size } = Bun.file(executable);
  if (size > MOST_BYTES) throw new Error(`${archive} holds an executable of ${size} bytes, over the limit of 100 MB.`);
  const isSigned = platform.name.startsWith("macos");
  const fault = isSigned && signatureFault(readFileSync(executable));
  if (fault) throw new Error(`macOS would not run the executable in ${archive}: ${fault}.`);

  const checked = `${Math.round(size / 1e6)} MB unpacked, format ${isSigned ? "and signature " : ""}checked`;
  const emulator = emulatorFor(platform);
  if (!emulator) return `${checked}, not run`;
  tryOut([...emulator, executable], scratch);
  return `${checked}, run ${emulator.length > 0 ? "under qemu " : ""}with only git on PATH`;
}

/** The words to put before the executable: none on its own platform, and undefined if it cannot run here. */
function emulatorFor({ name }: Platform): string[] | undefined {
  if (name === thisPlatform()) return [];
  const qemu = Bun.which("qemu-aarch64-static") ?? Bun.which("qemu-aarch64");
  return name === "linux-arm64" && qemu && existsSync(ARM_LIBRARIES) ? [qemu, "-L", ARM_LIBRARIES] : undefined;
}

function thisPlatform(): string {
  const system = { darwin: "macos", win32: "windows" }[process.platform as string] ?? process.platform;
  const musl = run(["file", "--brief", "--dereference", process.execPath]).includes("ld-musl");
  return `${system}-${process.arch}${musl ? "-musl" : ""}`;
}

/** A lease from start to end, in a scratch HOME. */
function tryOut(treeward: string[], scratch: string): void {
  const [bin, repo] = [join(scratch, "bin"), join(scratch, "app")];
  for (const dir of [bin, repo]) mkdirSync(dir);
  symlinkSync(Bun.which("git") ?? "git", join(bin, "git"));
  const options = { cwd: repo, env: { PATH: bin, HOME: scratch } };
  run(["git", "init", "-q"], options);
  run(
    ["git", "-c", "user.name=Dev", "-c", "user.email=dev@example.com", "commit", "--allow-empty", "-m", "."],
    options,
  );

  const reported = run([...treeward, "--version"], options);
  if (reported !== `treeward ${version}`) throw new Error(`Expected treeward ${version}, and got "${reported}".`);
  const tree = run([...treeward, "worktree", "spawn", "--rid", "trial"], options);
  if (!existsSync(join(tree, ".git"))) throw new Error(`spawn printed "${tree}", which is not a worktree.`);
  run([...treeward, "worktree", "release", "trial"], options);
  if (existsSync(tree)) throw new Error(`release left ${tree} behind.`);
}
