import { expect, test } from "bun:test";
import fc from "fast-check";
import { snapshot } from "../leases/support";
import { landing } from "./support";

const PATHS = ["a", "b", "dir/a", "dir/b", "new", "new/deep/a", "dir", "a/inner", "x.log", "caf\\351 \\n*"];
const FILES = { ".gitignore": "*.log\n", a: "a\n", b: "b\n", "dir/a": "dir a\n", "dir/b": "dir b\n" };

/** Shell lines that change `$p`, whatever is there or in the way. */
const CLEAR =
  'rm -rf -- "$p"; top=${p%%/*}; test -d "$top" -a ! -L "$top" || rm -f -- "$top"; mkdir -p "$(dirname "$p")"';
const edits = (who) =>
  fc
    .array(
      fc.tuple(
        fc.constantFrom(...PATHS),
        fc.constantFrom(`${CLEAR}; echo ${who} > "$p"`, `${CLEAR}; ln -s ${who} "$p"`, 'rm -rf -- "$p"'),
        fc.constantFrom(":", "git add -A"),
      ),
      { minLength: 1, maxLength: 3 },
    )
    .map((steps) => steps.map(([path, change, then]) => `p=$(printf '${path}'); ${change}; ${then}`).join("\n"));

test("whatever a lease and the checkout have changed, a landing is refused or does as git merge does, and no edit is lost", () => {
  const outcomes = new Set();
  const property = fc.property(edits("theirs"), edits("mine"), (theirs, mine) => {
    const box = landing({ files: FILES });
    const { tip } = box.leaseWith("one", `${theirs}\ntouch marker; git add -Af`);
    box.sh(`${mine}\ncp -a . ../twin`);
    const before = snapshot(box, box.repo);
    const { code = "landed" } = box.attempt("land", "one", "--keep");
    outcomes.add(code);
    if (code === "landed") {
      box.sh(`git -C ../twin status -s; git -C ../twin merge -q --ff-only --no-overwrite-ignore ${tip}`);
      expect(snapshot(box, box.repo)).toEqual(snapshot(box, `${box.root}/twin`));
      expect(mineIn(snapshot(box, box.repo))).toEqual(mineIn(before));
      box.land("--undo");
    }
    expect(mineIn(snapshot(box, box.repo))).toEqual(mineIn(before));
    if (code !== "landed") expect(snapshot(box, box.repo)).toEqual(before);
  });
  fc.assert(property, { seed: 17, numRuns: 25 });
  expect([...outcomes].sort()).toEqual(["TARGET_DIRTY", "landed"]);
});

function mineIn({ files }) {
  return Object.entries(files).filter(([, content]) => content.includes("mine"));
}
