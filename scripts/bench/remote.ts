// Spawns in a repository whose remote is slow to answer, as real ones are.

import { join } from "node:path";
import type { Lab } from "./lab";
import { type Contender, race } from "./measure";
import { compare } from "./report";
import { Pool } from "./spares";

const ROUNDS = 9;
const TARGET = 1.15;

export async function benchRemote(lab: Lab): Promise<void> {
  const repo = await lab.repository("remote", 20_000);
  const origin = join(lab.root, "remote-origin");
  await lab.git(lab.root, "clone", "-q", repo, origin);
  await lab.git(repo, "remote", "add", "origin", origin);
  await lab.git(repo, "config", "remote.origin.uploadpack", "sleep 0.4; git-upload-pack");
  await lab.git(repo, "fetch", "-q");

  let commits = 0;
  const moveRemote = () => {
    lab.write(join(origin, "src/module0/file0.ts"), `// ${commits++}\n`);
    return lab.git(origin, "commit", "-qam", "news");
  };
  const fetching: Contender = { name: "`git fetch`", run: () => lab.git(repo, "fetch", "-q") };
  const spawning = (name: string, ...flags: string[]): Contender => ({
    name,
    // A fetch that fails would be quick, and leaves a warning.
    run: () => lab.treeward(repo, ["--json", "spawn", "one", ...flags], { prints: /"warnings":\[\],"ending"/ }),
    finish: () => lab.treeward(repo, ["release", "one"]).then(() => lab.settle(repo)),
  });

  const [fetch, checkout, ...spawns] = await race(lab, ROUNDS, [
    fetching,
    spawning("`spawn` without a fetch", "--base", "head"),
    spawning("`spawn`, 20,000 files, a remote that answers after 400 ms"),
    { ...spawning("The same when the remote has a new commit"), prepare: moveRemote },
  ]);
  for (const figures of spawns) compare(figures, fetch.medianMs > checkout.medianMs ? fetch : checkout, TARGET);

  const pool = await Pool.of(lab, repo, []);
  const claiming = pool.claiming("`spawn` from a spare, 20,000 files, a remote that answers after 400 ms", "spawn");
  compare(...(await race(lab, ROUNDS, [claiming, fetching])), TARGET);
}
