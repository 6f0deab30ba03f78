import { expect, test } from "bun:test";
import * as fs from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { effectOfLine } from "../../../../src/engine/shell/glance";
import { sandbox } from "../../../support/sandbox";

// For a longer search: PROPERTY_SEED=7 PROPERTY_SCALE=20 bun test test/suite/unit/commands/glance-real.test.ts
const seed = Number(process.env.PROPERTY_SEED ?? 1);
const numRuns = 400 * Number(process.env.PROPERTY_SCALE ?? 1);

/** Each program, with arguments of which some make it write. */
const PROGRAMS = {
  "cat,echo,ls,printf,test,rm": "a,b,-v,%s,'x[$(touch made)]'",
  "sort,uniq,xargs sort,xargs cat,timeout 5 sort": "a,b,-u,-c,-o,-uo,--out=b,-k1,--",
  "sed,sed -n": "p,1d,a,-i,-e,-ni,'w b','s/1/2/','s/1/2/w b','/1/{p;}','1e touch made','s/[/]/g;s/w b/'",
  awk: `a,-F:,'{print}','{print > "b"}','NR>=1','{print | "tee b"}'`,
  "find .,find src": "-name a,-name,-o,-delete,-fprint b,-exec cat {} +,-exec rm {} +,-exec sort -o b a \\;,-exec",
  "git diff,git log,git -C src show,git grep,git status": "HEAD,a,--,-h,-e,--output=b,--output b,-Orm,-p,1",
  "git branch,git tag": "new,side,-l,--list,--no-list,-d,-D,-f,-a,-v,-n,-m,--contains,--sort,--format,-h",
  "git stash,git reflog": "list,show,drop,expire,--all,--expire=now,-n,-q,-p,--output=b",
  "git clean,git add,git rm,git mv,git commit": "-n,-f,-d,-e,-a,-m,--dry-run,--no-dry-run,--short,a,loose,.",
  "git config,git symbolic-ref,git remote": "a.b,c,--get,--unset,-l,-f,HEAD,refs/heads/side,add,-v,-d",
};
const ANYWHERE = ["*", "$opt", '"$opt"', "a$two", "src/*", "{-o,b}", "$(echo -ob)", "2>&1", ">/dev/null", "<a", ">b"];
const SYNTAX = [..."'\"\\#;&|<>(){}$` \n", "\\\n", "$(", " touch made", ">b", "<<"];

const command = fc.oneof(
  ...Object.entries(PROGRAMS).map(([names, args]) => {
    const own = { arbitrary: fc.constantFrom(...args.split(",")), weight: 4 };
    const words = fc.array(fc.oneof(own, { arbitrary: fc.constantFrom(...ANYWHERE), weight: 1 }), { maxLength: 4 });
    return fc.tuple(fc.constantFrom(...names.split(",")), words).map(([name, rest]) => [name, ...rest].join(" "));
  }),
);
const joined = fc.tuple(command, fc.constantFrom("; ", " | ", " && ", " || ", "\n", " # "), command);
const whole = fc.oneof(
  command,
  joined.map((parts) => parts.join("")),
  command.map((inner) => `echo "$(${inner})"`),
);
const line = fc
  .tuple(whole, fc.array(fc.tuple(fc.nat(), fc.constantFrom(...SYNTAX)), { maxLength: 2 }))
  .map(([text, edits]) =>
    edits.reduce((edited, [place, piece]) => {
      const at = place % (edited.length + 1);
      return edited.slice(0, at) + piece + edited.slice(at);
    }, text),
  );

test("a line that reads leaves all bytes, the index and the refs as they were", () => {
  const box = sandbox({ files: { a: "2\n1\n1\n", b: "b\n", "src/c": "c\n", "src/d": "d\n" } });
  box.sh("git branch side && git tag side && echo 3 >> a && git stash -q && rm -rf .git/hooks");
  box.sh("echo 4 >> a && git add a && echo 5 >> a && echo loose > loose && echo trap > ./-ob");
  const env = { ...box.env, opt: "-ob", two: " -o b" };

  // The index's own bytes change when git refreshes its file times.
  const state = () => ({
    index: box.git("ls-files", "--stage", "-v"),
    files: fs
      .readdirSync(box.repo, { recursive: true })
      .filter((path) => !/^\.git\/(index$|objects)/.test(path))
      .sort()
      .map((path) => {
        const stat = fs.lstatSync(join(box.repo, path));
        return [path, stat.mode, stat.isFile() && fs.readFileSync(join(box.repo, path), "latin1")];
      }),
  });

  const before = state();
  const reading = line.filter((text) => effectOfLine(text, "bash") === "reads");
  fc.assert(
    fc.property(reading, (text) => {
      box.exec(["bash", "-c", text], { env });
      expect(state()).toEqual(before);
    }),
    { seed, numRuns, endOnFailure: true },
  );

  // The comparison does notice a line that writes.
  box.exec(["bash", "-c", "sort a$two"], { env });
  expect(state()).not.toEqual(before);
});
