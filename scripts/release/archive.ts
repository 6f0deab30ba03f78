import { copyFileSync, mkdirSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { version } from "../../package.json";
import { compile, PROJECT_DIR } from "../compile";
import { executableName, type Platform } from "./platforms";
import { run } from "./run";

/** Builds one platform's archive in `outDir`, by way of the empty folder `staging`, and returns its path. */
export async function pack(platform: Platform, staging: string, outDir: string): Promise<string> {
  const executable = executableName(platform);
  await compile({ outfile: join(staging, executable), target: platform.target });
  for (const name of ["LICENSE", "README.md"]) copyFileSync(join(PROJECT_DIR, name), join(staging, name));

  const zipped = executable.endsWith(".exe");
  const archive = join(outDir, `treeward-${version}-${platform.name}.${zipped ? "zip" : "tar.gz"}`);
  // zip would add to an old archive rather than replace it.
  rmSync(archive, { force: true });
  const packer = zipped ? ["zip", "-qX", archive] : ["tar", "-czf", archive, ...anonymousOwner()];
  run([...packer, ...readdirSync(staging).sort()], { cwd: staging });
  return archive;
}

export function unpack(archive: string, dir: string): void {
  mkdirSync(dir, { recursive: true });
  run(archive.endsWith(".zip") ? ["unzip", "-q", archive] : ["tar", "-xzf", archive], { cwd: dir });
}

/** tar run as root restores the recorded owner, who should not be the builder's user id. */
function anonymousOwner(): string[] {
  return run(["tar", "--version"]).includes("GNU") ? ["--owner=0", "--group=0"] : ["--uid=0", "--gid=0"];
}
