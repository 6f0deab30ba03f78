// A long past must cost nothing, except where it is the very thing asked for.

import { rmSync } from "node:fs";
import { join } from "node:path";
import { keepBranch } from "../../src/engine/lifecycle/branches";
import { randomId } from "../../src/engine/platform/ids";
import { statePath } from "../../src/engine/platform/layout";
import { withLock } from "../../src/engine/platform/lock";
import { timestamp } from "../../src/engine/platform/units";
import { archive, endedLeases } from "../../src/engine/state/ended";
import { recordLeaseEvent, streamFile } from "../../src/engine/state/events";
import type { Lab } from "./lab";
import { type Contender, race } from "./measure";
import { compare } from "./report";

const COMMANDS: Record<string, { args: string[]; undo?: string[] }> = {
  spawn: { args: ["worktree", "spawn", "--rid", "new"], undo: ["worktree", "release", "new"] },
  list: { args: ["worktree", "list"] },
  gc: { args: ["worktree", "gc"] },
  prune: { args: ["worktree", "prune"] },
};

export async function benchHistory(lab: Lab): Promise<void> {
  const [old, young] = [await lab.repository("old", 100), await lab.repository("young", 100)];
  for (const repo of [old, young]) {
    await lab.spawnMany(repo, 6);
    await lab.treeward(repo, ["worktree", "release", "lease-0"]);
  }
  // Copies of a lease that really ended, filed by the engine's own code.
  const state = { stateDir: join(old, ".git/treeward") };
  for (const model of endedLeases(state).all()) {
    await withLock(state, "leases", (locked) => {
      for (let index = 0; index < 10_000; index++) {
        const rid = `old-${index}`;
        const lease = { ...model, leaseId: randomId(), rid, branch: `agent/${rid}`, path: `${model.path}-${index}` };
        archive(locked, lease);
        for (const kind of ["spawn", "release"] as const) recordLeaseEvent(state, lease, kind);
      }
    });
  }

  for (const [name, { args, undo }] of Object.entries(COMMANDS)) {
    const inRepository = (name: string, repo: string): Contender => ({
      name,
      run: () => lab.treeward(repo, args),
      finish: () => undo && lab.treeward(repo, undo).then(() => lab.settle(repo)),
    });
    const after = inRepository(`\`${name}\` after 10,000 ended leases`, old);
    compare(...(await race(lab, 41, [after, inRepository("the same with one", young)])), 1.1);
  }
  await benchKeptBranches(lab);
}

/** Every branch changed a file that trunk has since changed thirty times, so each has thirty possible landings. */
async function benchKeptBranches(lab: Lab): Promise<void> {
  const repo = await lab.repository("kept", 100);
  await lab.spawnMany(repo, 1);
  await lab.treeward(repo, ["worktree", "release", "lease-0"]);
  const commit = async (text: string) => {
    lab.write(join(repo, "src/module0/file0.ts"), `${text}\n`);
    await lab.git(repo, "commit", "-qam", text);
  };
  const state = { stateDir: join(repo, ".git/treeward") };
  for (const model of endedLeases(state).all()) {
    for (let index = 0; index < 250; index++) {
      await lab.git(repo, "switch", "-qc", `agent/kept-${index}`, "main");
      await commit(`branch ${index}`);
      keepBranch(state, `agent/kept-${index}`, model);
    }
  }
  await lab.git(repo, "switch", "-q", "main");
  for (let index = 0; index < 30; index++) await commit(`trunk ${index}`);

  const run = () => lab.treeward(repo, ["background", "sweep"]);
  const forget = () => rmSync(statePath(state, "mergeAnswers"), { force: true });
  const anew = { name: "the same with no answer remembered", prepare: forget, run };
  compare(...(await race(lab, 3, [{ name: "An unchanged sweep, 250 kept branches", run }, anew])), 0.1);
}

export async function benchMetrics(lab: Lab): Promise<void> {
  const [million, tenth] = [await withEvents(lab, 1000), await withEvents(lab, 100)];
  const stats = (name: string, { repo }: typeof million): Contender => ({
    name,
    run: () => lab.treeward(repo, ["lease-stats", "--json"], { prints: /"totalSpawn":\d{5}/ }),
  });
  const ours = stats("`lease-stats`, 1,000,000 events", million);
  compare(...(await race(lab, 5, [ours, stats("100,000 events", tenth)])), 10);
  if (!Bun.which("jq")) return;
  const counting = ["jq", "-n", "reduce inputs.detail.kind as $kind ({}; .[$kind] += 1)", ...million.streams];
  compare(...(await race(lab, 3, [ours, { name: "`jq` counting kinds", run: () => lab.run(counting) }])), 1);
}

/** A thousand sessions, in which each lease is spawned, renewed twice and released. */
async function withEvents(lab: Lab, perSession: number) {
  const repo = await lab.repository(`events-${perSession}`, 1);
  const start = Date.now() - 86_400_000;
  const streams = Array.from({ length: 1000 }, (_, session) => {
    const sessionId = `session-${session}`;
    const lines = Array.from({ length: perSession }, (_, index) => {
      const [at, lease] = [start + session * 60_000 + index * 50, Math.floor(index / 4)];
      const [rid, role, kind] = [`rid-${lease}`, "dev", ["spawn", "renew", "renew", "release"][index % 4]];
      const detail = {
        kind,
        leaseId: `${session}-${lease}`,
        rid,
        role,
        isolation: "worktree",
        expiresAt: timestamp(at + 1e6),
      };
      return `${JSON.stringify({ schemaVersion: 1, ts: timestamp(at), sessionId, category: "lease", sliceRid: rid, role, detail })}\n`;
    });
    const file = streamFile({ stateDir: join(repo, ".git/treeward") }, sessionId);
    lab.write(file, lines.join(""));
    return file;
  });
  return { repo, streams };
}
