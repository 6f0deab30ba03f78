import { join } from "node:path";
import { formatSize } from "../../src/engine/platform/units";
import type { Lab } from "./lab";
import { type Contender, race } from "./measure";
import { amount, compare } from "./report";

const ROUNDS = 9;
const INSTALL = ["pnpm", "install", "--frozen-lockfile", "--offline", "--ignore-scripts"];
/** Together they have over 20,000 files, and they run no scripts. */
const PACKAGES = {
  "date-fns": "3.6.0",
  "core-js-pure": "3.38.1",
  lodash: "4.17.21",
  "lodash-es": "4.17.21",
  ramda: "0.30.1",
  rxjs: "7.8.1",
  "@material-ui/icons": "4.11.3",
};

export async function benchSpares(lab: Lab): Promise<void> {
  const repo = await lab.repository("spares", 20_000);
  const pool = await Pool.of(lab, repo, []);
  const [byGit, making, ...claims] = await race(lab, ROUNDS, [
    pool.byGit("`git worktree add`"),
    pool.making("Making a spare, 20,000 files"),
    pool.claiming("`spawn` from a spare, 20,000 files", "spawn"),
    pool.claiming("`worktree hook create` from a spare, 20,000 files", "hook"),
  ]);
  for (const figures of claims) compare(figures, byGit, 0.1);
  compare(making, byGit);
  await pool.reportDiskUse("Disk use of a spare, 20,000 files");
}

export async function benchSparesBehind(lab: Lab): Promise<void> {
  const repo = await lab.repository("spares-behind", 20_000);
  const pool = await Pool.of(lab, repo, []);
  await lab.git(repo, "tag", "old");
  for (let commit = 0; commit < 50; commit++) {
    for (let file = commit * 400; file < commit * 400 + 5; file++)
      lab.write(join(repo, "src", `module${Math.floor(file / 100)}`, `file${file}.ts`), `// ${commit}\n`);
    await lab.git(repo, "commit", "-qam", `Change ${commit}`);
  }
  await lab.git(repo, "tag", "new");
  const behind = (contender: Contender): Contender => ({
    ...contender,
    async prepare() {
      await lab.git(repo, "reset", "-q", "--hard", "old");
      await pool.warm();
      await lab.git(repo, "reset", "-q", "--hard", "new");
      await ageIndex(lab, repo);
      await lab.settle(repo);
    },
  });
  const [atTip, ...moves] = await race(lab, ROUNDS, [
    pool.byGit("`git worktree add`"),
    behind(pool.claiming("`spawn` from a spare, 50 commits and 250 files behind", "spawn")),
    behind(pool.claiming("`worktree hook create`, the same", "hook")),
  ]);
  for (const figures of moves) compare(figures, atTip, 0.3);
}

/** It needs pnpm on PATH, and downloads the packages once. */
export async function benchSparesWithInstall(lab: Lab): Promise<void> {
  if (!Bun.which("pnpm")) return amount("`spawn` from a spare with an install", "needs pnpm");
  const repo = await lab.repository("spares-install", 1000);
  lab.write(join(repo, ".gitignore"), "node_modules\n");
  lab.write(join(repo, "package.json"), JSON.stringify({ private: true, dependencies: PACKAGES }));
  const network = Object.entries(process.env).filter(([name]) =>
    /^(npm_config_registry|\w+_proxy|node_extra_ca_certs)$/i.test(name),
  );
  await lab.run(["env", ...network.map((entry) => entry.join("=")), "pnpm", "install", "--ignore-scripts"], {
    cwd: repo,
  });
  await lab.git(repo, "add", "-A");
  await lab.git(repo, "commit", "-qm", "Add packages");
  const files = (await lab.run(["find", "node_modules", "-type", "f"], { cwd: repo })).stdout.split("\n").length - 1;
  if (files < 20_000) throw new Error(`The install has only ${files} files.`);

  const pool = await Pool.of(lab, repo, [INSTALL.join(" ")]);
  const what = `1,000 files and an install of ${files.toLocaleString("en")}`;
  const [byGit, making, ...claims] = await race(lab, ROUNDS, [
    pool.byGit("`git worktree add` and `pnpm install`", INSTALL),
    pool.making(`Making a spare, ${what}`),
    pool.claiming(`\`spawn\` from a spare, ${what}`, "spawn"),
    pool.claiming("`worktree hook create`, the same", "hook"),
  ]);
  for (const figures of claims) compare(figures, byGit, 0.05);
  compare(making, byGit);
  await pool.reportDiskUse("Disk use of that spare, beside pnpm's store", [join(repo, "node_modules")]);
}

/** Git hashes every file that is from the same second as the index, which is not the state of a checkout in use. */
async function ageIndex(lab: Lab, repo: string): Promise<void> {
  await Bun.sleep(1000);
  await lab.git(repo, "status");
}

/** A repository with one spare. */
export class Pool {
  private constructor(
    private readonly lab: Lab,
    private readonly repo: string,
  ) {}

  static async of(lab: Lab, repo: string, prepare: string[]): Promise<Pool> {
    lab.write(join(repo, "treeward.toml"), `[worktree]\nspares = 1\nprepare = ${JSON.stringify(prepare)}\n`);
    await lab.treeward(repo, ["trust", "--yes"]);
    await ageIndex(lab, repo);
    return new Pool(lab, repo);
  }

  /** This also waits for the refill that a claim has started. */
  async warm(): Promise<void> {
    await this.lab.treeward(this.repo, ["worktree", "warm"], { prints: /^1 spare ready/ });
  }

  byGit(name: string, install?: string[]): Contender {
    const { lab, repo } = this;
    const plain = join(lab.root, "plain");
    return {
      name,
      async run() {
        await lab.git(repo, "worktree", "add", "-q", "-B", "plain", plain);
        if (install) await lab.run(install, { cwd: plain });
      },
      finish: () => lab.git(repo, "worktree", "remove", "--force", plain).then(() => lab.settle(repo)),
    };
  }

  making(name: string): Contender {
    const { lab, repo } = this;
    const prepare = () => lab.treeward(repo, ["hooks", "uninstall"]).then(() => lab.settle(repo));
    return { name, prepare, run: () => this.warm(), finish: () => lab.settle(repo) };
  }

  claiming(name: string, how: "spawn" | "hook"): Contender {
    const { lab, repo } = this;
    return {
      name,
      prepare: () => this.warm().then(() => lab.settle(repo)),
      run: () =>
        how === "spawn"
          ? lab.treeward(repo, ["worktree", "spawn", "--rid", "one"])
          : lab.treeward(repo, ["worktree", "hook", "create"], { stdin: JSON.stringify({ cwd: repo, name: "one" }) }),
      finish: async () => {
        await this.warm();
        await lab.treeward(repo, ["worktree", "release", "one"], { prints: /^Released/ });
        await lab.settle(repo);
      },
    };
  }

  /** `du` counts a file with several names only where it first meets it. */
  async reportDiskUse(name: string, sharedWith: string[] = []): Promise<void> {
    await this.warm();
    const { stdout } = await this.lab.treeward(this.repo, ["--json", "worktree", "list"]);
    const sizes = await this.lab.run(["du", "-sk", ...sharedWith, JSON.parse(stdout).data.spares[0].path]);
    amount(name, formatSize(Number.parseInt(sizes.stdout.trim().split("\n").at(-1) ?? "", 10) * 1024));
  }
}
