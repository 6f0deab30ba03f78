import { expect, test } from "bun:test";
import { join } from "node:path";
import { atTerminal, untrusted } from "../setup/support";

test.each([
  [["pnpm-lock.yaml", "package-lock.json"], ["pnpm install --frozen-lockfile"]],
  [["bun.lock"], ["bun install --frozen-lockfile"]],
  [
    ["package-lock.json", "uv.lock", "requirements.txt"],
    ["npm ci", "uv sync --frozen"],
  ],
  [["README.md"], []],
])("with %j, init prepares by %j", (names, expected) => {
  const box = untrusted("", { files: Object.fromEntries([...names, "sub/file"].map((name) => [name, ""])) });
  expect(box.data(["init"], { cwd: join(box.repo, "sub") }).file).toBe(join(box.repo, "treeward.toml"));
  expect(box.data(["trust", "--yes"]).commands.map(({ command }) => command)).toEqual(expected);
});

const APP = { scripts: { test: "node test.js" }, dependencies: { lib: "1" } };
const DEACTIVATE = "unset VIRTUAL_ENV CONDA_PREFIX &&";

test.each([
  [
    "projects one folder down",
    { "web/package.json": APP, "web/pnpm-lock.yaml": "", "the api/pyproject.toml": "pytest", "the api/uv.lock": "" },
    ["cd ./web && pnpm install --frozen-lockfile", "cd './the api' && uv sync --frozen"],
    ["cd ./web && pnpm test", "cd './the api' && uv run --frozen pytest"],
  ],
  [
    "a workspace's members, examples and ignored folders",
    {
      "package.json": APP,
      "yarn.lock": "",
      "lib/package.json": APP,
      "examples/go.mod": "",
      "old/go.mod": "",
      ".gitignore": "old",
    },
    ["yarn install --frozen-lockfile"],
    ["yarn test"],
  ],
  [
    "an ignored lock file",
    { "package.json": APP, "package-lock.json": "", ".gitignore": "package-lock.json" },
    ["npm install"],
    ["npm test"],
  ],
  ["no lock file", { "package.json": APP }, ["npm install --no-package-lock"], ["npm test"]],
  [
    "a manifest with a BOM and CRLF",
    { "package.json": `\uFEFF${JSON.stringify(APP)}\r\n`, "bun.lock": "" },
    ["bun install --frozen-lockfile"],
    ["bun run test"],
  ],
  ["npm's placeholder for a test", { "package.json": { scripts: { test: "echo no test specified" } } }, [], []],
  [
    "Poetry",
    { "pyproject.toml": "pytest", "poetry.lock": "" },
    [`${DEACTIVATE} POETRY_VIRTUALENVS_IN_PROJECT=true poetry install`],
    [`${DEACTIVATE} poetry run pytest`],
  ],
  ["Pipenv", { Pipfile: "", "Pipfile.lock": "" }, [`${DEACTIVATE} PIPENV_VENV_IN_PROJECT=1 pipenv sync --dev`], []],
  ["Cargo", { "Cargo.toml": "", "Cargo.lock": "" }, ["cargo test --locked --no-run"], ["cargo test --locked"]],
  ["a Makefile", { Makefile: "test: all\n" }, [], ["make test"]],
])("init writes the commands for %s", (_, files, prepare, check) => {
  const box = untrusted("", { files });
  expect(box.data(["init"])).toMatchObject({ prepare, check, trusted: false });
  const { worktree, land } = Bun.TOML.parse(box.read("treeward.toml"));
  expect([worktree.prepare ?? [], land?.check ?? []]).toEqual([prepare, check]);
});

test("a lock file that was never committed gets no frozen install", () => {
  const box = untrusted("", { files: { "package.json": APP } });
  box.write("package-lock.json", "{}");
  expect(box.data(["init"]).prepare).toEqual(["npm install"]);
});

test("ignored .env files reach new trees, and an existing .worktreeinclude stays", () => {
  const box = untrusted("", { files: { ".gitignore": ".env*\n!.env.test", ".env.test": "", "[web]/main.js": "" } });
  for (const name of [".env", ".env.example", "[web]/.env.local"]) box.write(name, name);
  expect(box.data(["init"]).included).toEqual(["/.env", "/\\[web]/.env.local"]);
  const { path } = box.spawn();
  expect([".env", "[web]/.env.local"].map((name) => box.read(join(path, name)))).toEqual([".env", "[web]/.env.local"]);

  box.sh("rm treeward.toml; echo mine >.worktreeinclude");
  expect([box.data(["init"]).included, box.read(".worktreeinclude")]).toEqual([[], "mine\n"]);
});

test.each([
  ["passes", "true", "y\n", 0, "The trial passed."],
  ["fails", "false", "y\n", 1, 'The trial failed. The check "make test" exited'],
  ["is declined", "true", "n\n", 0, "Each landing must pass: make test"],
])("at a terminal, a trial that %s leaves no lease", async (_, outcome, answer, code, said) => {
  const box = untrusted("", { files: { Makefile: `test:\n\tpwd >>$$JOURNAL; ${outcome}\n` } });
  const { screen, exitCode } = await atTerminal(box, ["init"], "y\n", answer);
  expect([Bun.stripANSI(screen), exitCode]).toEqual([expect.stringContaining(said), code]);
  expect(box.journal()).toEqual(answer === "y\n" ? [expect.stringContaining(box.trees)] : []);
  expect([box.leases(), box.journal().filter(box.exists)]).toEqual([[], []]);
});

test("every example in the starter file is valid once uncommented", () => {
  const box = untrusted("");
  box.data(["init"]);
  box.write("treeward.toml", box.read("treeward.toml").replace(/^# (?=\w+ = |\[)/gm, ""));
  expect(Object.keys(box.spawn().ports)).toEqual(["PORT"]);
});

test("a starter file with nothing to install leaves the user's own setup in force", () => {
  const box = untrusted("");
  box.userConfig(`[worktree]\nsetup = ['echo mine > "$JOURNAL"']`);
  box.data(["init"]);
  box.spawn();
  expect(box.journal()).toEqual(["mine"]);
});

test("init never overwrites", () => {
  const box = untrusted("# mine\n");
  expect(box.json(["init"]).code).toBe("CONFIG_EXISTS");
  expect(box.read("treeward.toml")).toBe("# mine\n");
});
