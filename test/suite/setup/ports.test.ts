import { describe, expect, test } from "bun:test";
import { readFileSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { parseEnv } from "node:util";
import { NO_TRACES, project, traces, untrusted } from "./support";

const listen = (hostname, port = 0) => Bun.listen({ hostname, port, socket: { data() {} } });

/** Below the range that the OS hands out, and above treeward's default, so that nothing else takes it meanwhile. */
function quietPort() {
  for (;;) {
    const port = 30000 + Math.floor(Math.random() * 2700);
    try {
      listen("0.0.0.0", port).stop(true);
      return port;
    } catch {}
  }
}
const onlyPort = (port) => `[worktree]\nports = ["PORT"]\nport_range = [${port}, ${port}]\n`;

test("twenty trees made at once get distinct ports", async () => {
  const box = project('[worktree]\nports = ["PORT", "constructor"]\nport_range = [19000, 19059]');
  await Promise.all(Array.from({ length: 20 }, (_, index) => box.hookTree(`tree-${index}`)));
  const ports = box.leases().flatMap((lease) => Object.values(lease.ports));
  expect(new Set(ports).size).toBe(40);
  expect(ports.filter((port) => !(port >= 19000 && port <= 19059))).toEqual([]);
});

test.each(["127.0.0.1", "0.0.0.0"])("a port that something listens on at %s is not given", (hostname) => {
  const server = listen(hostname);
  const box = untrusted(onlyPort(server.port));
  const { message } = box.json(["worktree", "spawn", "--rid", "task"]);
  server.stop(true);
  expect(message).toContain("worktree.port_range");
  expect(traces(box)).toEqual(NO_TRACES);
});

test("a port is the lease's until it ends, used or not, and is then given again", () => {
  const port = quietPort();
  const box = untrusted(onlyPort(port));
  expect(box.spawn("first").ports).toEqual({ PORT: port });
  expect(box.json(["worktree", "spawn", "--rid", "second"]).code).toBe("SETUP_FAILED");
  box.data(["worktree", "release", "first"]);
  expect(box.spawn("second").ports).toEqual({ PORT: port });
});

test("ports stay as they are through a later setup and a restore", () => {
  const box = untrusted('[worktree]\nports = ["PORT"]\nenv_file = ".env"');
  const { path, ports } = box.spawn();
  const server = listen("127.0.0.1", ports.PORT);
  box.write("treeward.toml", '[worktree]\nports = ["API_PORT", "PORT"]\nenv_file = ".env"');
  const later = box.data(["worktree", "setup", "task"]).lease.ports;
  server.stop(true);
  expect(later).toEqual({ PORT: ports.PORT, API_PORT: expect.any(Number) });
  expect(box.read(join(path, ".env"))).toContain(`API_PORT=${later.API_PORT}\n`);
  box.data(["worktree", "release", "task"]);
  expect(box.data(["worktree", "restore", "task"]).lease.ports).toEqual(later);
});

test("a port that is also the name of a file in the repository is not given", () => {
  const port = quietPort();
  const box = untrusted(onlyPort(port), { files: { [port]: "#!/bin/sh\n" } });
  expect(box.json(["worktree", "spawn", "--rid", "task"]).code).toBe("SETUP_FAILED");
});

test("env_file is private and hidden from git", () => {
  const box = untrusted('[worktree]\nports = ["PORT"]\nenv_file = "web/.env.local"');
  const { path, env } = box.spawn();
  const file = join(path, "web/.env.local");
  expect(box.read(file).trimEnd().split("\n")).toEqual(Object.entries(env).map((pair) => pair.join("=")));
  expect(statSync(file).mode & 0o777).toBe(0o600);
  expect(box.changesIn(path)).toBe("");
});

test.each(["file", "link"])("env_file keeps the other lines of a copied %s, and leaves the original alone", (kind) => {
  const box = untrusted('[worktree]\nports = ["PORT"]\nenv_file = ".env"', {
    files: { ".gitignore": ".env\n", ".worktreeinclude": ".env\n" },
  });
  const original = "\ufeffexport PORT=3000\r\nKEY=secret\r\n";
  box.write(kind === "file" ? ".env" : "../common.env", original);
  if (kind === "link") symlinkSync(join(box.root, "common.env"), join(box.repo, ".env"));
  const { path, ports } = box.spawn();
  const lines = box.read(join(path, ".env")).split("\n");
  expect(lines.filter((line) => /PORT|KEY/.test(line))).toEqual([`export PORT=${ports.PORT}`, "KEY=secret"]);
  expect(box.read(".env")).toBe(original);
});

test("env_file keeps bytes that are not UTF-8", () => {
  const files = { ".gitignore": ".env\n", ".worktreeinclude": ".env\n", ".env": Buffer.from("KEY=é\n", "latin1") };
  const { path } = untrusted('[worktree]\nenv_file = ".env"', { files }).spawn();
  expect(readFileSync(join(path, ".env"), "latin1")).toStartWith("KEY=é\nTREEWARD_");
});

test.each(["README.md", "here/README.md", "out/.bashrc", "rc"])("env_file = %p is not written", (name) => {
  const box = untrusted(`[worktree]\nenv_file = "${name}"`);
  box.sh(`ln -s . here && ln -s "$HOME" out && ln -s "$HOME/.bashrc" rc && git add -A && git commit -qm links`);
  const { path, warnings } = box.spawn();
  expect(warnings.join()).toContain("was not written");
  expect(box.changesIn(path)).toBe("");
  expect(box.exists(join(box.home, ".bashrc"))).toBe(false);
});

describe("the env_file of a lease that comes back", () => {
  const SETUP = `setup = ['echo "URL=http://localhost:$PORT/$TREEWARD_SLUG" >>.env']\n`;
  const configFor = (port) => `${onlyPort(port)}env_file = ".env"\n${SETUP}`;

  /** While it is away, another lease takes its port. */
  function displaced(edit, end) {
    const box = untrusted("");
    box.userConfig(configFor(quietPort()));
    const before = box.spawn("away");
    box.sh(edit, before.path);
    end(box, before);
    const { PORT: taken } = box.spawn("other").ports;
    let port = quietPort();
    while (port === taken) port = quietPort();
    box.userConfig(configFor(port));
    return { box, before, port, envIn: ({ path }) => parseEnv(box.read(join(path, ".env"))) };
  }
  const release = (box) => box.data(["release", "away"]);

  test("has its present values, also in lines built from them, and its edits", () => {
    const { box, before, port, envIn } = displaced('printf "FLAG=1\\nOWN=$PWD/x\\nNEXT=$PWD"_api >>.env', release);
    const { lease } = box.data(["restore", "away", "--as", "moved"]);
    const slug = `tw_moved_${before.leaseId}`;
    expect(envIn(lease)).toMatchObject({
      PORT: String(port),
      TREEWARD_PATH: lease.path,
      TREEWARD_SLUG: slug,
      URL: `http://localhost:${port}/${slug}`,
      FLAG: "1",
      OWN: `${lease.path}/x`,
      NEXT: `${before.path}_api`,
    });

    release(box);
    expect(envIn(box.data(["restore", "away"]).lease).FLAG).toBe("1");
  });

  test("has them in a folder that had stayed", () => {
    const cutOff = (box, { path }) => {
      box.sh(`mv "${path}" ../elsewhere`);
      box.data(["prune"]);
      box.sh(`mv ../elsewhere "${path}"`);
    };
    const { box, port, envIn } = displaced("echo FLAG=1 >>.env", cutOff);
    const { lease } = box.data(["restore", "away"]);
    expect(lease.ports).toEqual({ PORT: port });
    expect(envIn(lease)).toMatchObject({ PORT: String(port), FLAG: "1" });
  });
});
