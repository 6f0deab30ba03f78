// The promise itself, after any sequence of events: every byte that was written is in a tree or can be restored, and
// git, the disk and our records agree.

import { expect, test } from "bun:test";
import { join } from "node:path";
import fc from "fast-check";
import { expectAgreement, gitShim, project } from "./support";

const RIDS = ["a", "b", "c"];
const ACTIONS =
  "spawn spawn edit edit edit commit stage hide show show kill kill release force gc prune restore restore".split(" ");

const step = fc.record({
  action: fc.constantFrom(...ACTIONS),
  rid: fc.constantFrom(...RIDS),
  file: fc.constantFrom("README.md", "notes.md", ".env", "out/report", "src/target/arm.ts"),
  /** For "kill": which command dies, and at which of its gits. */
  victim: fc.constantFrom("force", "force", "release", "restore", "gc", "spawn"),
  gitCalls: fc.integer({ min: 1, max: 9 }),
});

/** The model is only what each rid's tree was last given. Whatever treeward does, that is what it must give back. */
class World {
  box = project();
  written = new Map(RIDS.map((rid) => [rid, new Map()]));
  spawned = new Set();
  isHidden = false;

  pathOf = (rid) => join(this.box.trees, rid);
  isCheckout = (rid) => this.box.exec(["git", "-C", this.pathOf(rid), "status"]).exitCode === 0;

  commandFor(action, rid) {
    // One lease for each rid, so that its name says which. A spawn into a root that is out of sight makes another root.
    if (action === "spawn" && (this.spawned.has(rid) || this.isHidden)) return undefined;
    // Restoring while the folder is out of sight would make a second one, which is not what is being modelled.
    if (action === "restore" && this.isHidden) return undefined;
    const commands = {
      spawn: ["spawn", "--rid", rid, "--ttl", "1ms"],
      release: ["release", rid],
      force: ["release", rid, "--force"],
      restore: ["restore", rid],
      gc: ["gc"],
      prune: ["prune"],
    };
    return commands[action];
  }

  /** Returns what happened, for the check that the runs were not all trivial. */
  perform({ action, rid, file, victim, gitCalls }, serial) {
    const { box } = this;
    if (action === "hide" || action === "show") return this.setHidden(action === "hide");
    if (["edit", "commit", "stage"].includes(action)) {
      if (!this.isCheckout(rid) || box.attempt("status", rid).data?.lease.status !== "active") return "nothing";
      box.write(join(this.pathOf(rid), file), `version ${serial}`);
      this.written.get(rid).set(file, `version ${serial}`);
      if (action !== "edit")
        box.sh(`git add -A; ${action === "commit" ? "git commit -qm work --allow-empty" : ""}`, this.pathOf(rid));
      return action;
    }
    const args = this.commandFor(action === "kill" ? victim : action, rid);
    if (!args) return "nothing";
    const count = 'n=1; until mkdir "${0%/*}/call-$n" 2>/dev/null; do n=$((n + 1)); done';
    const env = action === "kill" ? gitShim(box, `${count}\n[ $n != ${gitCalls} ] || { kill -9 $PPID; exit 1; }`) : {};
    const { stdout } = box.run(["--json", "worktree", ...args], { env });
    if (args[0] === "spawn") this.spawned.add(rid);
    if (stdout === "") return "killed";
    const { code = "ok" } = JSON.parse(stdout);
    expect(["ok", "HOLDS_WORK", "LEASE_NOT_FOUND", "LEASE_IN_FLIGHT"], stdout).toContain(code);
    return `${action} ${code}${this.isHidden ? ", unseen" : ""}`;
  }

  setHidden(hidden) {
    if (hidden === this.isHidden || this.spawned.size === 0) return "nothing";
    this.box.sh(hidden ? "mkdir -p app.worktrees; mv app.worktrees hidden" : "mv hidden app.worktrees", this.box.root);
    this.isHidden = hidden;
    return "moved the root";
  }

  async expectPromiseKept() {
    const { box } = this;
    this.setHidden(false);
    box.must("prune");
    box.dropUnreachable();
    for (const rid of this.spawned) {
      const { code = "ok" } = box.attempt("restore", rid);
      // Only a spawn that was killed may leave nothing to restore.
      if (code === "LEASE_NOT_FOUND") expect(this.written.get(rid).size).toBe(0);
      else expect(code).toBe("ok");
      for (const [file, text] of this.written.get(rid)) expect(box.read(join(this.pathOf(rid), file))).toBe(text);
    }
    // Half-restored trees are moved here, and hold nothing that the rescue does not.
    box.sh("rm -rf ../app.worktrees/.husks");
    await expectAgreement(box);
  }
}

test("whatever happens to leases, no byte is lost and git, the disk and the records agree", async () => {
  const seen = new Set();
  const property = fc.asyncProperty(fc.array(step, { minLength: 24, maxLength: 24 }), async (steps) => {
    const world = new World();
    for (const rid of RIDS.slice(0, 2)) world.perform({ action: "spawn", rid });
    for (const [serial, each] of steps.entries()) seen.add(world.perform(each, serial));
    await world.expectPromiseKept();
  });
  const numRuns = Number(process.env.TREEWARD_TEST_RUNS ?? 12);
  await fc.assert(property, { seed: 14, numRuns, unbiased: true, endOnFailure: true });
  expect([...seen]).toEqual(
    expect.arrayContaining([
      "commit",
      "killed",
      "force ok",
      "release HOLDS_WORK",
      "restore ok",
      "gc ok, unseen",
      "force ok, unseen",
    ]),
  );
});
