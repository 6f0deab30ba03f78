import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { AS_AGENT, commit, project } from "../leases/support";
import { KEYS, onTerminal, treewardOnTerminal } from "./support";

const QUESTION = "which lease?";

async function choose(box, args, keys) {
  const session = treewardOnTerminal(box, args);
  await session.shows(QUESTION);
  session.type(keys);
  return session;
}

describe("with two leases, a kept branch and an ended lease", () => {
  const box = project();
  box.spawn("first", "--purpose", `Fix \x1b[2J the form ${"and more ".repeat(20)}`);
  const second = box.spawn("second");
  commit(box, box.spawn("kept").path, "feature");
  box.must("release", "kept");

  test.each([
    ...["land", "discard", "diff", "check", "push"].map((name) => [name, ["first", "second", "kept"]]),
    ...["status", "sync", "release", "renew", "setup", "teardown", "exec -- true"].map((name) => [
      name,
      ["first", "second"],
    ]),
    ["restore", ["kept"]],
  ])("%s offers what it takes, and Esc changes nothing", async (line, offered) => {
    const { output, exitCode } = await (await choose(box, line.split(" "), KEYS.escape)).ended();
    expect(["first", "second", "kept"].filter((name) => output.includes(name))).toEqual(offered);
    expect([exitCode, box.leases().length]).toEqual([1, 2]);
    expect(output).toContain("No lease was chosen");
  });

  test("a task is shown on one line, without its control characters", async () => {
    const { output } = await (await choose(box, ["status"], KEYS.escape)).ended();
    expect(output).toMatch(/first +Fix \\u001b\[2J the form.*…/);
    expect(output).not.toContain("\x1b[2J");
  });

  test("the command runs with the chosen lease, and has the keyboard to itself", async () => {
    const script = 'echo "in $TREEWARD_RID"; read one; read two; echo "got $one $two"; exit 3';
    const session = await choose(box, ["exec", "--", "sh", "-c", script], KEYS.down + KEYS.enter);
    await session.shows("in second");
    session.type("a\r");
    await session.shows(/in second\s+a/);
    session.type("b\r");
    expect(await session.ended()).toMatchObject({ exitCode: 3, output: expect.stringContaining("got a b") });
  });

  test("a kept branch can be chosen", async () => {
    const session = await choose(box, ["diff", "--stat"], KEYS.down + KEYS.down + KEYS.enter);
    expect(await session.ended()).toMatchObject({ exitCode: 0, output: expect.stringContaining("feature") });
  });

  test.each(["ctrlC", "escape", "ctrlD"])("%s leaves the terminal as it was", async (key) => {
    const script = 'before=$(stty -g); treeward release; echo "status $?"; [ "$before" = "$(stty -g)" ] && echo whole';
    const session = onTerminal(box, ["sh", "-c", script]);
    await session.shows(QUESTION);
    session.type(KEYS[key]);
    const { output } = await session.ended();
    expect(output).toMatch(/status 1\s+whole/);
    expect(output.lastIndexOf("\x1b[?25h")).toBeGreaterThan(output.lastIndexOf("\x1b[?25l"));
  });

  test("a signal ends the list with the cursor shown", async () => {
    const session = await choose(box, ["release"], "");
    session.child.kill("SIGTERM");
    expect(await session.ended()).toMatchObject({ exitCode: 1, output: expect.stringContaining("\x1b[?25h") });
  });

  test.each([
    ["a pipe from stdout", "treeward status | cat", {}],
    ["a pipe into stdin", "true | treeward status", {}],
    ["--json", "treeward status --json", {}],
    ["an agent", "treeward status", AS_AGENT],
    ["a dumb terminal", "treeward status", { TERM: "dumb" }],
  ])("with %s the error stays", async (_, line, env) => {
    const { output } = await onTerminal(box, ["sh", "-c", line], { env }).ended();
    expect(output).toContain("is not in a lease, so name one");
  });

  test("nothing is asked in a lease, or after a wrong name", async () => {
    expect((await treewardOnTerminal(box, ["status"], { cwd: second.path }).ended()).output).toContain(second.leaseId);
    expect((await treewardOnTerminal(box, ["discard", "typo"]).ended()).output).toContain("No lease is called");
  });
});

test("with nothing to choose from, the error stays", async () => {
  const { output, exitCode } = await treewardOnTerminal(project(), ["land"]).ended();
  expect([exitCode, output]).toEqual([1, expect.stringContaining("is not in a lease, so name one")]);
});

test("discard and restore act on the choice alone, with their flags", async () => {
  const box = project();
  const [stays, goes] = [box.spawn("same"), box.spawn("same")];
  const discarded = await (await choose(box, ["discard", "--reason", "wrong"], KEYS.down + KEYS.enter)).ended();
  expect(discarded.output).toContain(`${stays.branch}\r\n`);
  expect(box.must("status", goes.leaseId).lease.ending.reason).toBe("wrong");
  expect([box.exists(stays.path), box.exists(goes.path)]).toEqual([true, false]);
  await (await choose(box, ["restore"], KEYS.enter)).ended();
  expect(box.exists(goes.path)).toBe(true);
});

test("a question about trust can follow the list", async () => {
  const box = project({ config: '[land]\ncheck = ["true"]\n' });
  commit(box, box.spawn().path, "feature");
  const session = await choose(box, ["land"], KEYS.enter);
  await session.shows("Trust them?");
  session.type("y\r");
  expect([(await session.ended()).exitCode, box.exists(join(box.repo, "feature"))]).toEqual([0, true]);
});
