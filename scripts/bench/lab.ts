// A scratch folder with its own HOME, in which the benchmarks build their repositories and run their programs.

import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";

const GNU_TIME = "/usr/bin/time";

interface RunOptions {
  cwd?: string;
  stdin?: string;
  /** Fails the benchmark unless stdout matches, so that a fast error is never taken for a fast answer. */
  prints?: RegExp;
}

/** Files have about 1 KB, and a folder has a hundred. */
export function sourceFile(index: number): { path: string; content: string } {
  const line = `export const value${index} = ${index};\n`;
  return { path: `module${Math.floor(index / 100)}/file${index}.ts`, content: line.repeat(32) };
}

export class Lab {
  readonly binary: string;
  readonly env: Record<string, string>;
  private prefix: string[] = [];

  constructor(readonly root: string) {
    this.binary = join(root, "bin", "treeward");
    this.env = { PATH: dirname(this.binary) + delimiter + process.env.PATH, HOME: join(root, "home") };
    const gitConfig = "[user]\nname = Bench\nemail = bench@example.com\n[gc]\nauto = 0\n[maintenance]\nauto = false\n";
    this.write(join(root, "home", ".gitconfig"), gitConfig);
    this.write(join(root, "home", ".config/treeward/config.toml"), "[worktree]\nmax_active = 1000\n");
  }

  /** The payload goes down a pipe, as a client sends it. */
  async run(argv: string[], { cwd = this.root, stdin, prints }: RunOptions = {}): Promise<{ stdout: string }> {
    const child = Bun.spawn([...this.prefix, ...argv], { cwd, env: this.env, stdin: "pipe", stderr: "pipe" });
    // An empty executable may be gone before it is written to.
    Promise.try(() => stdin && child.stdin.write(stdin)).catch(() => {});
    Promise.try(() => child.stdin.end()).catch(() => {});
    const [stdout, stderr, exitCode] = await Promise.all([child.stdout.text(), child.stderr.text(), child.exited]);
    if (exitCode === 0 && prints?.test(stdout) !== false) return { stdout };
    throw new Error(`${argv.join(" ")} exited with ${exitCode} and said:\n${stdout}${stderr}`);
  }

  /** Of the largest process that `task` runs. It takes GNU time, since our own children inherit our peak. */
  async peakMemoryOf(task: () => Promise<unknown>): Promise<number | undefined> {
    const file = join(this.root, "memory");
    this.write(file, "");
    if (process.platform === "linux" && existsSync(GNU_TIME)) this.prefix = [GNU_TIME, "-f", "%M", "-a", "-o", file];
    await task();
    this.prefix = [];
    return Math.max(...readFileSync(file, "utf8").split("\n").map(Number)) * 1024 || undefined;
  }

  treeward(cwd: string, args: string[], options?: RunOptions) {
    return this.run([this.binary, ...args], { cwd, ...options });
  }

  git(cwd: string, ...args: string[]) {
    return this.run(["git", ...args], { cwd });
  }

  write(file: string, content: string): void {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, content);
  }

  fill(folder: string, count: number): void {
    for (let index = 0; index < count; index++) {
      const { path, content } = sourceFile(index);
      this.write(join(folder, path), content);
    }
  }

  async repository(name: string, files: number): Promise<string> {
    const repo = join(this.root, name);
    this.fill(join(repo, "src"), files);
    this.write(join(repo, ".gitignore"), "/generated\n");
    for (const step of ["init -q -b main", "add -A", "commit -qm init", "gc -q"])
      await this.git(repo, ...step.split(" "));
    return repo;
  }

  /** Returns the trees' paths. */
  async spawnMany(repo: string, count: number): Promise<string[]> {
    const paths: string[] = [];
    for (let index = 0; index < count; index++) {
      paths.push((await this.treeward(repo, ["worktree", "spawn", "--rid", `lease-${index}`])).stdout.trim());
    }
    return paths;
  }

  /** Waits for the deletion that a release leaves to the background, and for the disk, so that neither slows the next run. */
  async settle(repo: string): Promise<void> {
    const trash = join(repo, ".git/treeward/trash");
    mkdirSync(trash, { recursive: true });
    while (readdirSync(trash).length > 0) await Bun.sleep(20);
    await this.run(["sync"]);
  }
}
