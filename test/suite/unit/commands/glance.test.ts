import { describe, expect, test } from "bun:test";
import { effectOfLine, placesInLine } from "../../../../src/engine/shell/glance";
import { allLabelled, dialectOf, FILES, labelled } from "./reading";

const lines = (text) => text.trim().split(/\n\s*/);

const BASH = {
  reads: [
    ...lines(String.raw`
      ls -la src/*.ts | head -20; pwd
      cat "$HOME/x" $FILE 2>/dev/null || echo 'no > file' # > x
      grep -rn "end$" --include=*.ts . 2>&1 | sort -u | uniq -c | wc -l
      rg -n 'a|b' src --glob '!*.md' >/dev/null
      find . \( -name '*.ts' -o -name x \) -exec grep -l x {} +
      fd -e ts | xargs -n 1 wc -l
      sed -n '10,20p;/^a[bc]/,/z/{p;}' src/a.ts
      sed -e 's/a/b/g' -e 3q a
      awk -F: 'NR>=2 || /x/ {print $1}' a
      cd "$(git rev-parse --show-toplevel)" && git --no-pager log --oneline -5
      git -C "$dir" -c color.ui=never diff HEAD@{1} -- "$file"
      git branch -vv; git stash list; git remote -v; git worktree list --porcelain; git clean -ndx
      git config --get user.name; git reflog -5; git grep -hn x; git --version
      diff <(sort a) <(sort b)
      for f in src/*; do if [ -f "$f" ]; then wc -l < "$f"; fi; done
      (cd src && LC_ALL=C ls) && node --version && command -v jq
      gh pr view 3 --json title | jq -r .title
      treeward land a --json
    `),
    "",
    "ls \\\n  -l\n# it's fine\npwd",
  ],
  removes: lines(String.raw`
    rm -rf build $x && ls
    find . -name '*.o' -delete
    find . -type d -exec rmdir {} \;
    git ls-files -z | xargs -0 rm
    git reset --hard && git clean -fdx
    git checkout -- "$file"; git restore --staged .; git switch main
    git stash -u; git stash push -m x; git stash drop; git branch -D x
    git rebase --abort
    git stash --pathspec-from-file list
  `),
  writes: [
    ...lines(String.raw`
      npm test
      ./ls
      ls > out
      ls >& out
      ls >&2x
      ls >/dev/null.txt
      ls &> out
      cat <> out
      ls | tee out
      echo "$(touch x)"
      echo $((x))
      echo 'open
      ls() { touch x; }
      ls *(e:'touch x':)
      echo a#b > x
      PATH=. ls
      path=.; ls
      for PATH in .; do ls; done
      GIT_EXTERNAL_DIFF=./x git diff
      printf -v PATH .
      test -v 'a[$(touch x)]'
      sort -uo a a
      sort --out=a a
      sort *
      sort a$x
      sort {-o,a} a
      uniq a b
      uniq src/*
      tree -o x
      file -C
      rg --pre ./x a
      fd -Hx touch
      find . -fprint x
      find . -exec sed -i 1d {} +
      find . -name -exec -o -exec touch x \;
      ls | xargs sort
      sed -ni p a
      sed -n p a -i
      sed -n 'w x' a
      sed 's/a/b/e' a
      sed 's/[/]/g;s/w x/y/' a
      sed -n 1p "$f"
      awk '{print > "x"}' a
      awk 'BEGIN {system("x")}'
      git st
      git st -h
      git config a.b --get
      git diff --output=x
      git log -Shash --output=x
      git log $range
      git grep -hO./x a
      git -c core.fsmonitor=./x status
      git -C $dir status
      git submodule foreach touch x
      git bisect view git stash
      git difftool -x ./x
      git ls-remote --upload-pack=./x .
      git push --dry-run
      git checkout -m other
      git restore --conflict=diff3 a
      git stash pop
      gh pr checkout 3
      pnpm --version
      treeward spawn a -- make
      treeward --json worktree exec a make
    `),
    "echo `touch x`",
    "echo ${x:=y}",
    "sh <<EOF\nls\nEOF",
    "cat <<ls\necho '$(touch x)'\nls",
    'echo "$\\\n(touch x)"',
    "ls # \\\ntouch x",
    `echo ${"$(echo ".repeat(50_000)}`,
  ],
};

const POWERSHELL = {
  reads: [
    ...lines(String.raw`
      Get-ChildItem -Recurse src\*.ts | Select-Object Name, Length | Format-Table
      gc 'a b.txt' -Tail 5 2>$null; Test-Path $env:TEMP
      dir | Where-Object { $_.Length -gt 1kb -and $_.Name -like "*.ts" }
      Set-Location ..\x && git.exe status 2>&1
    `),
    "ls\r\npwd\r\n",
  ],
  removes: ["Remove-Item -Recurse -Force build", "gci *.o | ri", "git reset --hard"],
  writes: [
    ...lines(String.raw`
      gc a > b
      gc a | Set-Content b
      gci | % Delete
      gci | where { $_.Delete() }
      gci | where { $_.IsReadOnly = 1 }
      echo (ni x)
      echo "$(ni x)"
      echo 'a\'; ni x; echo '
      & $x
      git diff $options
      git diff @options
    `),
    "echo 'a\u2019; ni x; echo \u2018b'",
    "ls # a\rni x",
  ],
};

describe.each([
  ["bash", BASH],
  ["powershell", POWERSHELL],
])("the effect in %s", (dialect, cases) => {
  for (const [effect, commands] of Object.entries(cases)) {
    for (const command of commands) {
      test(`${effect}: ${JSON.stringify(command.slice(0, 100))}`, () => {
        expect(effectOfLine(command, dialect)).toBe(effect);
      });
    }
  }
});

test.each(FILES)("no line of %s that changed the worktrees passes for reading", (file) => {
  const governed = labelled(file).filter((line) => line.expect === "governed");
  expect(governed.filter(({ command }) => effectOfLine(command, dialectOf(file)) === "reads")).toEqual([]);
});

describe("places", () => {
  const env = { HOME: "/home/dev", OTHER: "/r/other" };
  const places = (command, dialect = "bash") => placesInLine(command, { cwd: "/r/app", env, dialect });

  test.each([
    ["rm link", "/r/app/link"],
    ["rm link/../x", "/r/app/link"],
    ["echo x >../b/f", "/r/b/f"],
    ["make --out=~/b", "/home/dev/b"],
    ["sort -o../b/f", "/r/b/f"],
    ['rm "${OTHER}/a b"', "/r/other/a b"],
    ["rm ../a\\ b/f", "/r/a b/f"],
    ["rm ${UNSET:-../b}/f", "/r/b/f"],
    ['d=~/w; e="$d/x"; rm $e/f', "/home/dev/w/x/f"],
    ["rm ../b/*/f", "/r/b"],
    ["rm ../b/$unknown/f", "/r/b"],
    ["rm ../{a,b}/f", "/r/b/f"],
    ['rm "$(pwd)/../b"', "/r/b"],
    ["cd .. && cd -P b && rm f", "/r/b/f"],
    ["cd; rm f", "/home/dev/f"],
    ["git -C ../b rm ../c/f", "/r/c/f"],
    [`bash -c 'cd "../a b" && rm f'`, "/r/a b/f"],
    [`python3 -c "open('../a b/f', 'w')"`, "/r/a b/f"],
    ["# it's\nrm '../a b'", "/r/a b"],
    ["cat <<EOF | node\nrm(['../b/f'])\nEOF", "/r/b/f"],
  ])("%j names %s", (command, place) => {
    expect(places(command)).toContain(place);
  });

  test.each([
    ["ri $env:OTHER\\f", "/r/other/f"],
    ["$Dir = '..\\b'; ri $dir\\f", "/r/b/f"],
    ["Set-Location -Path ..\\b; ri f", "/r/b/f"],
    ["ri a,..\\b", "/r/b"],
  ])("%j names %s in PowerShell", (command, place) => {
    expect(places(command, "powershell")).toContain(place);
  });

  test("a long line keeps the places that leave the folder", () => {
    const found = places(`touch ${Array.from({ length: 2000 }, (_, n) => `f${n}`).join(" ")} ../b`);
    expect(found).toHaveLength(300);
    expect(found).toContain("/r/b");
  });

  test("a variable that keeps doubling hides no other word", () => {
    expect(places(`a=xx; ${"a=$a$a; ".repeat(100)} rm $constructor ../b`)).toContain("/r/b");
  });

  test("every labelled line gives distinct absolute paths", () => {
    for (const { command } of allLabelled()) {
      const found = [places(command), places(command, "powershell")];
      for (const paths of found) expect([...new Set(paths)].filter((path) => /^\/[^\0]*$/.test(path))).toEqual(paths);
    }
  });
});
