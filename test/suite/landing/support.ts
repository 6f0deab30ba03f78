import { expect } from "bun:test";
import { join } from "node:path";
import { project } from "../leases/support";

export const LINES = `${Array.from({ length: 20 }, (_, at) => `line ${at + 1}`).join("\n")}\n`;
const FILES = { "README.md": "hello\n", "lines.txt": LINES, "src/app.py": "pass\n", ".gitignore": "*.log\nout/\n" };

/** A project with the verbs of landing. `check` is the user's own, and so needs no trust. */
export function landing({ check = "", settings = "", ...options } = {}) {
  const counted = `[land]\ncheck = ['echo run >> "$HOME/runs"', '''${check}''']\n`;
  const box = project({ files: FILES, settings: (check && counted) + settings, ...options });
  const verbs = {
    /** A lease with one commit, made by `script` or else adding a file of its name. */
    leaseWith(rid, script = `echo ${rid} > ${rid}.txt`, ...flags) {
      const lease = box.spawn(rid, ...flags);
      return { ...lease, tip: verbs.commitIn(lease.path, script, `Work of ${rid}`) };
    },
    commitIn: (tree, script, subject = "More work") =>
      box.sh(`${script}\ngit add -A; git commit -qm '${subject}'; git rev-parse HEAD`, tree),
    land: (...args) => box.must("land", ...args),
    tip: (revision = "main") => box.git("rev-parse", revision),
    subjects: (...range) => box.git("log", "--first-parent", "--format=%s", ...range).split("\n"),
    status: () => box.sh("git status --porcelain"),
    checkRuns: () => (box.exists(join(box.home, "runs")) ? box.read(join(box.home, "runs")).match(/run/g).length : 0),
    /** Runs the commands that a refusal ends with. */
    follow: (commands) => box.sh(commands.join("\n")),
  };
  return Object.assign(box, verbs);
}

export const editLine = (number, text) => `sed -i.bak 's/^line ${number}$/${text}/' lines.txt; rm lines.txt.bak`;
export const ridsOf = (leases) => leases.map(({ rid }) => rid);

/** Runs a landing that must fail without moving main. Returns its answer. */
export function expectRefusal(box, args, code) {
  const before = box.tip();
  const { json, exitCode } = box.run(["--json", "worktree", "land", ...args]);
  expect({ exitCode, code: json.code, tip: box.tip() }).toEqual({ exitCode: 1, code, tip: before });
  return json;
}

/** The names of the files that `leaseWith` and `adding` have made, as a branch has them. */
export function workOn(box, branch = "main") {
  const files = box.git("ls-tree", "--name-only", branch).match(/^\S+(?=\.txt$)/gm) ?? [];
  return files.filter((name) => name !== "lines");
}

/** A line of shell that commits a new file. */
export const adding = (name) => `echo ${name} > ${name}.txt; git add -A; git commit -qm 'Add ${name}'`;
