import { describe, expect, test } from "bun:test";
import * as fs from "node:fs";
import { join } from "node:path";
import { gated, RAW_ADD, readAnswer } from "./support";

test("a grant has a token, five minutes and one use", () => {
  const box = gated();
  const { token, uses, createdAt, expiresAt } = box.grant("--operation", "git-worktree");
  expect([uses, Date.parse(expiresAt) - Date.parse(createdAt)]).toEqual([1, 300_000]);
  expect(box.data(["worktree", "auth", "status"])).toMatchObject({
    grants: [{ token, status: "active", reason: "test" }],
    file: join(box.state, "worktree-auth.json"),
  });
});

test.each([RAW_ADD, "git worktree remove ../x", "git worktree move ../x ../y", "git worktree prune"])(
  "one use lets `%s` through once",
  (command) => {
    const box = gated();
    box.grant();
    expect([box.bash(command).verdict, box.bash(command).verdict]).toEqual(["pass", "deny CONSUMED"]);
  },
);

test("one call seen twice spends one use, and its id carries no other command", () => {
  const box = gated();
  box.grant();
  const same = { tool_use_id: "t1" };
  expect([box.bash(RAW_ADD, same).verdict, box.bash(RAW_ADD, same).verdict]).toEqual(["pass", "pass"]);
  expect(box.bash(`${RAW_ADD}2`, same).verdict).toBe("deny CONSUMED");
});

test.each([`${RAW_ADD}1 && ${RAW_ADD}2`, "for n in a b; do git worktree add ../$n; done"])(
  "`%s` needs two uses, and spends none without them",
  (command) => {
    const box = gated();
    box.grant();
    expect(box.bash(command).verdict).toBe("deny CONSUMED");
    expect(box.grants()).toMatchObject([{ usesLeft: 1 }]);
    box.grant();
    expect(box.bash(command).verdict).toBe("pass");
    expect(box.grants()).toMatchObject([{ usesLeft: 0 }, { usesLeft: 0 }]);
  },
);

test("no number of uses covers a loop of unknown length", () => {
  const box = gated();
  box.grant("--uses", "100");
  expect(box.bash("while read n; do git worktree add ../$n; done < names").reason).toContain("spell each one out");
});

test("an expired grant says so, until a new one is given", async () => {
  const box = gated();
  box.grant("--ttl", "1ms");
  await Bun.sleep(2);
  expect(box.bash(RAW_ADD).verdict).toBe("deny EXPIRED");
  box.grant();
  expect(box.bash(RAW_ADD).verdict).toBe("pass");
});

describe("a narrowed grant", () => {
  test("to a path matches any spelling of it, and no path that cannot be resolved", () => {
    const box = gated({ files: { "src/a": "" } });
    fs.symlinkSync(box.root, join(box.home, "link"));
    box.grant("--path", "../raw", "--uses", "9");
    for (const command of [RAW_ADD, "cd src; git worktree add ../../raw/", "git worktree add ~/link/raw"]) {
      expect(box.bash(command).verdict).toBe("pass");
    }
    for (const command of [`${RAW_ADD}2`, 'git worktree add "$(cat where)"', `cd "$(cat where)" && ${RAW_ADD}`]) {
      expect(box.bash(command).verdict).toBe("deny REQUEST_MISMATCH");
    }
  });

  test("to a branch or a session", () => {
    const box = gated();
    box.grant("--branch", "fix", "--session", "s2");
    expect(box.bash(`${RAW_ADD} -b other`, { session_id: "s2" }).reason).toContain("only for the branch fix");
    expect(box.bash(`${RAW_ADD} -b fix`).reason).toContain("only for session s2");
    expect(box.bash(`${RAW_ADD} -b fix`, { session_id: "s2" }).verdict).toBe("pass");
  });

  test("to a request is for the next add, unless the caller is known to work on another", () => {
    const box = gated();
    const { fields } = box.subAgent("a1");
    box.grant("--request-id", "R-1", "--uses", "2");
    expect(box.bash(RAW_ADD, fields).verdict).toBe("deny REQUEST_MISMATCH");
    expect(box.bash(RAW_ADD, { env: { TREEWARD_RID: "R-2" } }).verdict).toBe("deny REQUEST_MISMATCH");
    expect(box.bash(RAW_ADD, { env: { TREEWARD_RID: "R-1" } }).verdict).toBe("pass");
    expect(box.bash(RAW_ADD).verdict).toBe("pass");
  });

  test("is spent before a broad one", () => {
    const box = gated();
    box.grant();
    box.grant("--path", "../raw");
    expect(box.bash(`${RAW_ADD} && ${RAW_ADD}2`).verdict).toBe("pass");
  });
});

test("a session in the environment does not narrow a grant", () => {
  const box = gated();
  box.data(["worktree", "auth", "grant", "--reason", "test"], { env: { TREEWARD_SESSION_ID: "other" } });
  expect(box.bash(RAW_ADD).verdict).toBe("pass");
});

test("of twenty gates racing for one use, one wins", async () => {
  const box = gated();
  box.grant();
  const race = () => box.start(["gate", "enforce"], { stdin: box.payload("Bash", { command: RAW_ADD }) });
  const verdicts = (await Promise.all(Array.from({ length: 20 }, race))).map((answer) => readAnswer(answer).verdict);
  expect(verdicts.sort()).toEqual([...Array(19).fill("deny CONSUMED"), "pass"]);
});

test("a revoked grant lets nothing through, and an unknown token is an error", () => {
  const box = gated();
  const { token } = box.grant();
  expect(box.data(["worktree", "auth", "revoke", token]).revoked).toMatchObject([{ token }]);
  expect(box.bash(RAW_ADD).verdict).toBe("deny REQUIRED");
  expect(box.json(["worktree", "auth", "revoke", token]).code).toBe("GRANT_NOT_FOUND");
  expect(box.run(["worktree", "auth", "revoke"]).exitCode).toBe(2);
});

test.each(["", "{oops", '{"schemaVersion":1,"grants":7}'])("revoke --all recovers from the file %p", (content) => {
  const box = gated();
  box.write(join(box.state, "worktree-auth.json"), content);
  expect(box.bash(RAW_ADD).verdict).toBe("deny FILE_INVALID");
  expect(box.json(["worktree", "auth", "status"]).nextActions).toEqual(["treeward auth revoke --all"]);
  box.data(["worktree", "auth", "revoke", "--all"]);
  box.grant();
  expect(box.bash(RAW_ADD).verdict).toBe("pass");
});

test("a file from a newer treeward is refused and never rewritten", () => {
  const box = gated();
  const [file, content] = [join(box.state, "worktree-auth.json"), '{"schemaVersion":99,"grants":[]}'];
  box.write(file, content);
  expect(box.bash(RAW_ADD).verdict).toBe("deny FILE_INVALID");
  expect(box.json(["worktree", "auth", "revoke", "--all"]).code).toBe("STATE_TOO_NEW");
  expect(box.read(file)).toBe(content);
});

test.each([
  ["--ttl", "5"],
  ["--uses", "0"],
  ["--operation", "rm"],
])("%s %s is wrong usage", (...flags) => {
  expect(gated().run(["worktree", "auth", "grant", "--reason", "x", ...flags]).exitCode).toBe(2);
});

describe("a tree made under a grant becomes a lease", () => {
  test.each([RAW_ADD, 'git worktree add "$(dirname "$(pwd -P | cat -v)")/raw"', `${RAW_ADD} --lock`])(
    "%s",
    (command) => {
      const box = gated();
      box.sh("git worktree add -q ../older && sleep 0.1");
      box.grant("--request-id", "R-7");
      expect(box.bash(command).verdict).toBe("pass");
      box.sh(command);
      expect(box.data(["worktree", "list"])).toMatchObject({
        leases: [{ rid: "R-7", path: join(box.root, "raw"), purpose: "test" }],
        unmanaged: [{ path: join(box.root, "older") }],
      });
    },
  );

  test("at the agent's next tool call", () => {
    const box = gated();
    box.grant();
    box.bash(RAW_ADD);
    box.sh(RAW_ADD);
    box.bash("ls");
    expect(box.read(".git/worktrees/raw/locked")).toStartWith("treeward lease");
    expect(box.exists(join(box.state, "tickets.json"))).toBe(false);
  });
});

describe("a line that is denied", () => {
  const spawn = "treeward worktree spawn --rid mine";

  test.each(["treeward worktree adopt ../raw", "rm -rf .git/treeward/leases"])(
    "for `%s` spends nothing and leaves no note",
    (rest) => {
      const box = gated();
      box.grant();
      const stdin = box.payload("Bash", { command: `${RAW_ADD} && ${spawn} && ${rest}` });
      expect(readAnswer(box.run(["gate", "enforce", "--agent", "codex"], { stdin })).verdict).toBe("deny NEEDS_PERSON");
      expect(box.grants()).toMatchObject([{ usesLeft: 1 }]);
      expect(["tickets.json", "claims.json"].filter((file) => box.exists(join(box.state, file)))).toEqual([]);
    },
  );

  test("in one repository spends nothing in another", () => {
    const box = gated();
    const cwd = join(box.root, "other");
    box.git("clone", "-q", ".", cwd);
    const grantThere = (...flags) => box.data(["worktree", "auth", "grant", "--reason", "test", ...flags], { cwd });
    const line = `${RAW_ADD} && git -C ../other worktree add ../second`;
    box.grant();
    expect(box.bash(line).verdict).toBe("deny REQUIRED");
    grantThere("--branch", "else");
    expect(box.bash(line).verdict).toBe("deny REQUEST_MISMATCH");
    grantThere();
    expect([box.bash(line).verdict, box.bash(RAW_ADD).verdict]).toEqual(["pass", "deny CONSUMED"]);
  });
});

describe("a line that the person is asked about", () => {
  function asked() {
    const box = gated();
    box.grant("--uses", "2");
    const line = `${RAW_ADD} && treeward worktree spawn --rid mine && treeward trust`;
    expect(box.bash(line).verdict).toBe("ask NEEDS_PERSON");
    return box;
  }

  test("spends its use once the tree is there", () => {
    const box = asked();
    box.sh(RAW_ADD);
    expect(box.leases()).toMatchObject([{ rid: "raw" }]);
    expect(box.grants()).toMatchObject([{ usesLeft: 1 }]);
  });

  test("costs nothing if they refuse, and does not claim their own spawn", () => {
    const box = asked();
    expect(box.spawn("mine").tenure).toBe("person");
    expect(box.bash(RAW_ADD).verdict).toBe("pass");
    box.sh(RAW_ADD);
    expect(box.leases()).toHaveLength(2);
    expect(box.grants()).toMatchObject([{ usesLeft: 1 }]);
  });
});

test.each(["before", "after"])("a tree that a person adds %s a use that is then revoked stays theirs", (when) => {
  const box = gated();
  box.grant();
  if (when === "before") box.sh(`${RAW_ADD} && sleep 0.1`);
  box.bash(RAW_ADD);
  box.data(["worktree", "auth", "revoke", "--all"]);
  if (when === "after") box.sh(`sleep 0.1 && ${RAW_ADD}`);
  expect(box.leases()).toEqual([]);
});

describe("an add whose path cannot be read", () => {
  const add = 'git worktree add "$(cat ../where)"';
  function granted() {
    const box = gated();
    box.write("../where", "../raw");
    box.grant();
    return box;
  }

  test.each([
    ["--detach", []],
    ["-b fix", ["raw"]],
  ])("with %s takes no tree of the person's", (flags, rids) => {
    const box = granted();
    expect(box.bash(`${add} ${flags}`).verdict).toBe("pass");
    box.sh(`git worktree add -q ../mine; ${add} ${flags}`);
    expect(box.leases().map(({ rid }) => rid)).toEqual(rids);
  });

  test("is leased when git's hook has seen where it went", () => {
    const box = granted();
    box.data(["hooks", "install", "--git"]);
    box.bash(`${add} --detach`);
    box.sh("git worktree add -q ../mine");
    box.exec(["sh", "-c", `${add} --detach`], { env: { CLAUDECODE: "1", CLAUDE_CODE_SESSION_ID: "s1" } });
    expect(box.leases().map(({ rid }) => rid)).toEqual(["raw"]);
  });
});
