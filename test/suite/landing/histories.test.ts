// Random histories of leases. Every commit adds a file of a new name, so a branch's files tell whose work it has.

import { expect, test } from "bun:test";
import fc from "fast-check";
import { adding, landing, workOn } from "./support";

const SEED = Number(process.env.TREEWARD_TEST_SEED ?? 26);
const RUNS = Number(process.env.TREEWARD_TEST_RUNS ?? 3);

class History {
  box = landing();
  /** By rid, each with the files that are its own to bring. */
  leases = new Map();
  /** Files that were undone, discarded or amended away. Only a lease whose own they are may bring them. */
  givenUp = new Set();
  told = [];
  made = 0;
  landings = 0;

  run(action, choices) {
    this.pick = (items) => items[choices.shift() % items.length];
    this[action]();
  }

  treeward(...args) {
    const answer = this.box.attempt(...args);
    this.told.push(`treeward ${args.join(" ")}: ${answer.code ?? "ok"}`);
    return answer;
  }

  shell(script, { rid = "main", path = this.box.repo } = {}) {
    const { exitCode } = this.box.exec(["bash", "-ec", script], { cwd: path });
    this.told.push(`in ${rid}: ${script}: ${exitCode}`);
    return exitCode === 0;
  }

  live = () => [...this.leases.values()].filter(({ path }) => this.box.exists(path));
  withBranch = () => {
    const branches = this.box.branches();
    return [...this.leases.values()].filter(({ branch }) => branches.includes(branch));
  };
  allWork = () => new Map(this.box.branches().map((branch) => [branch, workOn(this.box, branch)]));

  spawn(parent) {
    const rid = `l${this.leases.size}`;
    const { lease } = this.treeward("spawn", "--rid", rid, ...(parent ? ["--from", parent.rid] : [])).data;
    const below = parent ? [parent, ...parent.below] : [];
    this.leases.set(rid, { ...lease, own: new Set(), below });
    this.commit(this.leases.get(rid));
  }

  stack() {
    this.spawn(this.pick(this.live()));
  }

  /** Some commits also rewrite a file that all share, which makes for conflicts. */
  commit(lease = this.pick(this.live())) {
    const file = `${lease?.rid ?? "main"}-${this.made++}`;
    const clash = this.pick([`echo ${file} > README.md; `, "", "", "", "", ""]);
    this.shell(clash + adding(file), lease);
    lease?.own.add(file);
  }

  commitOnMain() {
    this.shell(adding(`main-${this.made++}`));
  }

  takeIn() {
    const lease = this.pick(this.live());
    if (!lease) return;
    const others = this.withBranch().filter((other) => other !== lease && !other.below.includes(lease));
    const branch = this.pick(["main", "main", ...others.map((other) => other.branch)]);
    const revision = this.pick([branch, `$(git rev-parse ${branch})`]);
    const [verb, flag] = this.pick([
      ["merge", "--no-edit"],
      ["rebase", "--quiet"],
    ]);
    this.shell(`git ${verb} ${flag} ${revision} || git ${verb} --abort`, lease);
  }

  land() {
    const candidates = this.withBranch();
    const lease = this.pick(candidates);
    if (!lease) return;
    const strategy = this.pick(["merge", "merge", "squash", "rebase"]);
    const flags = this.pick([[], [], ["--keep"], ["--keep"], ["--into", "main"], ["--all"]]);
    const asked = flags.includes("--all") ? candidates : [lease];
    const board = this.box.must("list");
    const shown = new Map(asked.map(({ rid }) => [rid, this.look(rid, board)]));
    const [before, { conflicts }] = [this.allWork(), this.box.must("conflicts")];

    const names = flags.includes("--all") ? [] : [lease.rid];
    const { landed, failed } = this.treeward("land", ...names, ...flags, "--strategy", strategy).data;
    expect(failed.filter(({ code }) => code !== "CONFLICT")).toEqual([]);
    for (const [into, arrivals] of Map.groupBy(landed, (one) => one.target)) {
      const shownOfAll = arrivals.map(({ rid }) => shown.get(rid));
      this.expectGain(into, shownOfAll, before);
    }

    const { target, isEntangled } = shown.get(lease.rid);
    if (flags.includes("--all") || flags.includes("--into") || isEntangled) return;
    const isForetold = conflicts.some(({ between }) => `${between}` === `${lease.rid},${target}`);
    // A rebase may also stumble over one commit where the sum of all would merge.
    if (isForetold || strategy !== "rebase") expect(failed.length > 0).toBe(isForetold);
  }

  /** What `diff` shows, which the board must count. */
  look(rid, { leases, awaitingMerge }) {
    const { data, warnings = [] } = this.box.attempt("diff", rid);
    const files = data.patch.match(/(?<=^diff --git a\/)\S+(?=\.txt )/gm) ?? [];
    const { ahead = 0 } = [...leases, ...awaitingMerge].find((one) => one.rid === rid) ?? {};
    if (files.length > 0) expect(ahead).toBeGreaterThan(0);
    const isEntangled = warnings.some((warning) => warning.includes("cannot land as shown"));
    return { ...this.leases.get(rid), target: data.target, files, isEntangled };
  }

  expectGain(into, arrivals, before) {
    const [had, has] = [new Set(before.get(into)), new Set(workOn(this.box, into))];
    const gained = has.difference(had);
    const shown = new Set(arrivals.flatMap(({ files }) => files)).difference(had);
    // On any other branch than its target, what that target has comes along.
    const beneath = new Set(arrivals.flatMap(({ target }) => before.get(target)));
    const own = new Set(arrivals.flatMap((lease) => [...lease.own]));
    const returned = gained.intersection(this.givenUp).difference(own);
    expect({
      removed: [...had.difference(has)],
      shownButMissing: [...shown.difference(gained)].filter((file) => arrivals.length === 1 || own.has(file)),
      notShown: [...gained.difference(shown).difference(beneath)],
      dropped: [...own.difference(has)],
      returned: [...returned],
    }).toEqual({ removed: [], shownButMissing: [], notShown: [], dropped: [], returned: [] });

    const host = [...this.leases.values()].find(({ branch }) => branch === into);
    for (const file of gained) this.givenUp.delete(file);
    for (const file of gained.intersection(own)) host?.own.add(file);
    this.landings++;
  }

  /** Files that `change` takes off a branch are given up, unless they are back with the lease that made them. */
  rewriting(change) {
    const before = this.allWork();
    change();
    const after = this.allWork();
    const makers = new Set(this.withBranch().map(({ rid }) => rid));
    for (const [branch, files] of before) {
      const lost = files.filter((file) => !after.get(branch)?.includes(file));
      const host = [...this.leases.values()].find((lease) => lease.branch === branch);
      for (const file of lost) {
        if (after.has(branch)) host?.own.delete(file);
        if (branch === "main" && !makers.has(file.split("-")[0])) this.givenUp.add(file);
      }
    }
  }

  undoLanding() {
    this.rewriting(() => this.treeward("land", "--undo"));
  }

  undo() {
    const before = this.withBranch();
    this.rewriting(() => this.treeward("undo"));
    for (const lease of this.withBranch().filter((one) => !before.includes(one))) this.takeUp(lease);
  }

  rewriteMain() {
    if (this.box.subjects().length < 2) return this.commitOnMain();
    const amend =
      "git diff --name-only --diff-filter=A HEAD~ | xargs git rm -q; git commit -q --amend --allow-empty -C HEAD";
    this.rewriting(() => this.shell(this.pick(["git reset -q --hard HEAD~", amend])));
  }

  discard() {
    const lease = this.pick(this.withBranch());
    if (!lease) return;
    this.treeward("discard", lease.rid);
    const others = [...this.leases.values()].filter((other) => other !== lease);
    const wanted = new Set([...workOn(this.box), ...others.flatMap(({ own }) => [...own])]);
    for (const file of lease.own.difference(wanted)) this.givenUp.add(file);
  }

  release() {
    const lease = this.pick(this.live());
    if (lease) this.keepingWork(() => this.treeward("release", lease.rid));
  }

  restore() {
    const lease = this.pick([...this.leases.values()].filter(({ path }) => !this.box.exists(path)));
    if (lease && this.treeward("restore", lease.rid).ok) this.takeUp(lease);
  }

  takeUp(lease) {
    for (const file of lease.own) this.givenUp.delete(file);
  }

  gc() {
    this.keepingWork(() => this.treeward("gc"));
  }

  keepingWork(cleanUp) {
    const own = this.withBranch().flatMap((lease) => [...lease.own]);
    cleanUp();
    expect([...this.allWork().values()].flat()).toEqual(expect.arrayContaining(own));
  }
}

const WEIGHTS = {
  spawn: 3,
  stack: 2,
  commit: 2,
  commitOnMain: 2,
  takeIn: 6,
  land: 5,
  undoLanding: 2,
  undo: 1,
  rewriteMain: 2,
  discard: 1,
  release: 1,
  restore: 1,
  gc: 1,
};
const actions = Object.entries(WEIGHTS).flatMap(([action, weight]) => Array(weight).fill(action));
const choices = fc.array(fc.nat(719), { minLength: 4, maxLength: 4 });
const steps = fc.noBias(fc.array(fc.tuple(fc.constantFrom(...actions), choices), { minLength: 24, maxLength: 24 }));

test.each(fc.sample(steps, { seed: SEED, numRuns: RUNS }).map((drawn) => [drawn]))(
  "in history %#, a target gains what diff showed, all of a lease's own work, and nothing that was given up",
  (drawn) => {
    const history = new History();
    const opening = ["commitOnMain", "spawn", "spawn"].map((action) => [action, [1]]);
    const ending = [["land", [0, 0, 5]]];
    try {
      for (const [action, numbers] of [...opening, ...drawn, ["spawn", [1]], ...ending]) history.run(action, numbers);
    } catch (error) {
      console.error(history.told.join("\n"));
      throw error;
    }
    expect(history.landings).toBeGreaterThan(0);
  },
);
