import { join } from "node:path";
import { landing } from "../landing/support";

/** A clone of `origin`, beside a teammate's clone. */
export function team(options = {}) {
  const box = landing(options);
  const mate = join(box.root, "mate");
  box.sh(`git clone -q --bare . ../origin.git; git remote add origin "${box.root}/origin.git"; git fetch -q; git remote set-head origin -a
    git branch -qu origin/main; git clone -q ../origin.git ../mate
    git -C ../mate config user.name Mate; git -C ../mate config user.email mate@example.com`);
  const onBranch = (branch) => `git fetch -q --prune; git checkout -q --detach origin/${branch}`;
  const verbs = {
    mate,
    /** The teammate commits what `script` does to a branch of the remote. Returns the commit. */
    matePushes: (script, branch = "main", subject = "From a teammate") =>
      box.sh(
        `${onBranch(branch)}\n${script}\ngit add -A; git commit -qm '${subject}'; git push -q origin HEAD:${branch}; git rev-parse HEAD`,
        mate,
      ),
    /** As a forge's button does. */
    squashOnOrigin: (branch, { keep = false } = {}) =>
      box.sh(
        `${onBranch("main")}; git merge -q --squash origin/${branch} >/dev/null; git commit -qm 'Squashed ${branch}'
        git push -q origin HEAD:main ${keep ? "" : `:${branch}`}`,
        mate,
      ),
    onOrigin: (branch) => box.exec(["git", "-C", "../origin.git", "rev-parse", "-q", "--verify", branch]).stdout.trim(),
    row: (rid, ...flags) => box.must("list", ...flags).leases.find((lease) => lease.rid === rid),
    inTree: ({ path }, script) => box.sh(script, path),
  };
  return Object.assign(box, verbs);
}
