import { expect } from "bun:test";
import * as fs from "node:fs";
import { join } from "node:path";
import { eventually } from "../../support/sandbox";
import { project } from "../leases/support";

export const FILES = {
  ".gitignore": "node_modules\n.env\n.npmrc\n*.log\n",
  "README.md": "hello\n",
  "package.json": "{}\n",
  "src/main.js": "one\n",
};

/** Notes where it ran, and writes a script that names that place, as installers do. */
export const INSTALL = `echo "$PWD" >>"$HOME/prepared"; mkdir -p node_modules; echo "cat $PWD/README.md" >node_modules/tool; echo built >build.log`;

export function settings({ count = 1, prepare = [INSTALL], more = "" } = {}) {
  return `[worktree]\nspares = ${count}\nprepare = ${JSON.stringify(prepare)}\n${more}`;
}

export function withSpares(options = {}) {
  const box = project({ files: FILES, settings: settings(options) });
  const lines = (name) =>
    box.exists(join(box.home, name)) ? box.read(join(box.home, name)).trimEnd().split("\n") : [];
  return Object.assign(box, {
    lines,
    warm: () => box.must("warm").spares,
    spares: () => box.must("list").spares,
    /** How often `prepare` has run in that folder. */
    runsIn: ({ path }) => lines("prepared").filter((line) => line === path).length,
    /** Whether a lease got the spare's very folder. */
    cameFrom: (lease, spare) => box.exists(spare.path) && fs.realpathSync(spare.path) === lease.path,
    /** Waits until the background has made so many. */
    refilled: (count) =>
      eventually(() => expect(box.must("list").spares.map(({ status }) => status)).toEqual(Array(count).fill("ready"))),
    /** Takes the spares away, so that what remains can be compared with a repository that never had any. */
    drain() {
      box.configure(settings({ ...options, count: 0 }));
      box.must("warm");
      box.must("prune");
    },
  });
}
