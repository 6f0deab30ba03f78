// A database for each lease, on a real PostgreSQL server that this file starts on loopback.

import { afterAll, beforeAll, expect, test } from "bun:test";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { NO_TRACES, project, traces } from "../suite/setup/support";
import { PROJECT_DIR } from "../support/sandbox";

const RECIPE = /## A database per worktree.*?```toml\n(.*?)```/s.exec(
  readFileSync(join(PROJECT_DIR, "docs/setup.md"), "utf8"),
)[1];

// Debian keeps the server's programs off PATH.
const PATH = [
  ...Bun.spawnSync(["sh", "-c", "ls -d /usr/lib/postgresql/*/bin"]).stdout.toString().split("\n"),
  process.env.PATH,
]
  .filter(Boolean)
  .join(delimiter);
const env = { PATH, PGHOST: "127.0.0.1", PGPORT: freePort(), PGUSER: "dev" };
const folder = mkdtempSync(join(tmpdir(), "treeward-postgres-"));
const data = join(folder, "data");
const isRoot = process.getuid() === 0;

function freePort() {
  const server = Bun.listen({ hostname: "127.0.0.1", port: 0, socket: { data() {} } });
  const { port } = server;
  server.stop(true);
  return String(port);
}

function must(...argv) {
  const { success, stdout, stderr } = Bun.spawnSync(argv, { env, cwd: folder });
  if (!success) throw new Error(`${argv.join(" ")} failed\n${stdout}${stderr}`);
  return stdout.toString().trim();
}

/** The server refuses to run as root. */
const asServer = (...argv) =>
  must(...(isRoot ? ["setpriv", "--reuid=nobody", "--clear-groups", "--regid=65534"] : []), ...argv);
const OPTIONS = "-c listen_addresses=127.0.0.1 -c unix_socket_directories= -c fsync=off";
const startServer = () => asServer("pg_ctl", "start", "-w", "-D", data, "-l", join(folder, "log"), "-o", OPTIONS);
const stopServer = () => asServer("pg_ctl", "stop", "-w", "-D", data, "-m", "fast");
const sql = (database, query) => must("psql", "-XAtq", "-d", database, "-c", query);
const databases = () =>
  sql("postgres", "select datname from pg_database where datname like 'tw%'").split("\n").filter(Boolean);

beforeAll(() => {
  if (isRoot) must("chown", "nobody", folder);
  asServer("initdb", "-D", data, "-U", "dev", "--auth=trust", "--no-sync");
  startServer();
});

afterAll(() => {
  stopServer();
  rmSync(folder, { recursive: true });
});

function withDatabase(schema = "create table notes (text text);") {
  const box = project(RECIPE, { files: { "schema.sql": schema } });
  Object.assign(box.env, env);
  return box;
}

test("each lease has a database of its own, which goes with it", async () => {
  const box = withDatabase();
  await Promise.all(["Fix-Login", "fix.login", "9"].map((name) => box.hookTree(name)));
  const leases = box.leases();
  const slugs = leases.map((lease) => lease.env.TREEWARD_SLUG);
  expect(databases().sort()).toEqual(slugs.toSorted());
  const insert = `psql -Xq "$TREEWARD_SLUG" -c "insert into notes values ('mine')"`;
  box.data(["worktree", "exec", leases[0].leaseId, "--", "sh", "-c", insert]);
  expect(slugs.map((slug) => sql(slug, "select count(*) from notes"))).toEqual(["1", "0", "0"]);
  for (const { leaseId } of leases) box.data(["worktree", "release", leaseId]);
  expect(databases()).toEqual([]);
});

test("a schema that fails to load leaves no database", () => {
  const box = withDatabase("create tabel notes;");
  expect(box.run(["worktree", "spawn", "--rid", "task"]).stderr).toContain("syntax error");
  expect(databases()).toEqual([]);
  expect(traces(box)).toEqual(NO_TRACES);
});

test("a drop that fails while the server is down is owed until prune succeeds, without the config", () => {
  const box = withDatabase();
  const { path, env } = box.spawn();
  stopServer();
  const released = box.run(["worktree", "release", "task"]);
  rmSync(join(box.repo, "treeward.toml"));
  const pruned = box.run(["worktree", "prune"]);
  startServer();
  expect(released.stderr).toContain("destroy db");
  expect([box.exists(path), pruned.exitCode]).toEqual([false, 1]);
  expect(box.run(["worktree", "list"]).stdout).toContain("destroy db");
  expect(databases()).toEqual([env.TREEWARD_SLUG]);
  box.data(["worktree", "prune"]);
  expect(databases()).toEqual([]);
  expect(box.run(["worktree", "list"]).stdout).not.toContain("destroy db");
});

test("prune drops the database of a deleted folder, and restore makes a new one", () => {
  const box = withDatabase();
  const { path, env } = box.spawn();
  rmSync(path, { recursive: true });
  box.data(["worktree", "prune"]);
  expect(databases()).toEqual([]);
  box.data(["worktree", "restore", "task"]);
  expect(sql(env.TREEWARD_SLUG, "select count(*) from notes")).toBe("0");
  box.data(["worktree", "teardown", "task"]);
  expect(databases()).toEqual([]);
});
