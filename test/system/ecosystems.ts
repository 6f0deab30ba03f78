// Small projects for the real package managers. Each one's test passes only if what was installed matches its sources.

import * as fs from "node:fs";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";
import { sandbox } from "../support/sandbox";
import { NETWORK_SETTINGS } from "./machine";

const PNPM = "pnpm@10.34.10";
/** Debian's, so that no package manager has to download one. */
export const PYTHON = "/usr/bin/python3";
const WHEEL = "wheels/greeter-1-py3-none-any.whl";

export function installPnpm(box) {
  const tools = join(box.root, "tools");
  for (const [name, value] of Object.entries(process.env)) if (NETWORK_SETTINGS.test(name)) box.env[name] = value;
  box.env.PATH = join(tools, "node_modules/.bin") + delimiter + box.env.PATH;
  box.sh(`npm install --prefix ${tools} ${PNPM}`);
}

/** Stands in for a dependency from PyPI. */
function buildWheel(box) {
  const top = fs.mkdtempSync(join(box.root, "wheel-"));
  const files = {
    "greeter.py": "WORD = 'hello'\n",
    "greeter-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: greeter\nVersion: 1\n",
    "greeter-1.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
  };
  for (const [name, text] of Object.entries(files)) box.write(join(top, name), text);
  box.sh(
    `mkdir ${box.repo}/wheels; find * -type f | sed 's/$/,,/' >../record; mv ../record greeter-1.dist-info/RECORD
    ${PYTHON} -m zipfile -c ${box.repo}/${WHEEL} *`,
    top,
  );
}

const NODE_TEST = `const { readFileSync } = require("node:fs");
require("node:assert").equal(require("client"), Number(/\\d+/.exec(readFileSync(process.argv[2], "utf8"))));\n`;

function pythonFiles(run) {
  return {
    ".gitignore": ".venv\n__pycache__\n",
    Makefile: `test:\n\t${run} python check.py\n`,
    "src/shop/__init__.py": "ANSWER = 1\n",
    "check.py": `import greeter, pathlib, shop
assert greeter.WORD == "hello"
assert pathlib.Path("src/shop/__init__.py").read_text() == f"ANSWER = {shop.ANSWER}\\n"
assert pathlib.Path(shop.__file__).samefile("src/shop/__init__.py")\n`,
  };
}

const withNumber = (file) => (number) => `sed -i 's/= [0-9][0-9]*/= ${number}/' ${file}`;

/** `changes` turn a number into a shell command. The first changes something that the install reads. */
export const ECOSYSTEMS = {
  npm: {
    files: {
      ".gitignore": "node_modules\n",
      "package.json": {
        name: "app",
        version: "1.0.0",
        scripts: { postinstall: "node generate.js", test: "node test.js schema" },
      },
      schema: "answer = 1\n",
      "generate.js": `const fs = require("node:fs");
        fs.mkdirSync("node_modules", { recursive: true });
        fs.writeFileSync("node_modules/client.js", "module.exports =" + fs.readFileSync("schema", "utf8").split("=")[1]);
        fs.writeFileSync("node_modules/routes.json", JSON.stringify(fs.readdirSync("routes")));`,
      "routes/home": "",
      "test.js": NODE_TEST,
    },
    lock: "npm install --no-audit",
    equip: (box) => box.write(join(box.home, ".npmrc"), "audit=false\nupdate-notifier=false\n"),
    changes: [withNumber("schema"), (number) => `touch routes/${number}`, (number) => `echo // ${number} >>test.js`],
  },
  pnpm: {
    files: {
      ".gitignore": "node_modules\n",
      "package.json": { scripts: { test: "node test.js client/index.js" }, dependencies: { client: "file:client" } },
      "client/package.json": { name: "client", version: "1.0.0" },
      "client/index.js": "module.exports = 1;\n",
      "test.js": NODE_TEST,
    },
    equip: installPnpm,
    lock: "pnpm install",
    changes: [
      withNumber("client/index.js"),
      (number) => `touch client/${number}.js`,
      (number) => `echo // ${number} >>test.js`,
    ],
    // It has the time of the install.
    varies: /\.modules\.yaml$|workspace-state/,
  },
  uv: {
    files: {
      ...pythonFiles("uv run --frozen"),
      "pyproject.toml": `[project]\nname = "shop"\nversion = "1"\nrequires-python = ">=3.9"\ndependencies = ["greeter"]
[tool.uv.sources]\ngreeter = { path = "${WHEEL}" }
[build-system]\nrequires = ["uv_build"]\nbuild-backend = "uv_build"\n`,
    },
    equip(box) {
      Object.assign(box.env, { UV_PYTHON: PYTHON, UV_OFFLINE: "1" });
      buildWheel(box);
    },
    lock: "uv lock",
    changes: [
      (number) => `sed -i 's/^version = .*/version = "${number}"/' pyproject.toml; uv lock`,
      withNumber("src/shop/__init__.py"),
      (number) => `touch src/shop/part${number}.py`,
    ],
    varies: /\/(RECORD|uv_cache\.json)$/,
  },
  poetry: {
    files: {
      ...pythonFiles("poetry run"),
      "pyproject.toml": `[tool.poetry]\nname = "shop"\nversion = "1"\ndescription = ""\nauthors = []
[tool.poetry.dependencies]\npython = ">=3.9"\ngreeter = { path = "${WHEEL}" }\n`,
    },
    equip(box) {
      box.write(join(box.home, ".config/pypoetry/config.toml"), "[virtualenvs.options]\nno-pip = true\n");
      buildWheel(box);
    },
    lock: "poetry lock",
    changes: [
      (number) => `sed -i 's/^version = .*/version = "${number}"/' pyproject.toml`,
      withNumber("src/shop/__init__.py"),
      (number) => `touch src/shop/part${number}.py`,
    ],
    varies: /\/RECORD$|\.pyc$/,
  },
  cargo: {
    files: {
      ".gitignore": "target\n",
      "Cargo.toml": `[package]\nname = "shop"\nversion = "1.0.0"\nedition = "2021"\n[lib]\ndoctest = false\n`,
      "src/answer.txt": "answer = 1\n",
      "src/lib.rs": `#[test]
fn built_from_these_sources() {
    let now = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/src/answer.txt"));
    assert_eq!(include_str!("answer.txt"), now.unwrap());
}\n`,
    },
    equip(box) {
      Object.assign(box.env, {
        RUSTUP_HOME: process.env.RUSTUP_HOME ?? join(homedir(), ".rustup"),
        CARGO_INCREMENTAL: "0",
      });
    },
    lock: "cargo generate-lockfile --offline",
    changes: [
      withNumber("src/answer.txt"),
      (number) => `mkdir -p tests; touch tests/case${number}.rs`,
      (number) => `echo // ${number} >>src/lib.rs`,
    ],
    // Binaries and fingerprints hold the folder's path in forms that cannot be replaced.
    varies: /^\/target\//,
  },
};

/** The project, locked and committed, with the configuration that `init` writes. */
export function initialised(name) {
  const { files, equip, lock } = ECOSYSTEMS[name];
  const box = sandbox({ files: { ...files, "notes/plan.md": "To do\n" } });
  equip(box);
  box.sh(`${lock}; git add -A; git commit -qm lock`);
  const { check } = box.data(["init"]);
  box.sh("sed -i 's/^spares = 2/spares = 1/' treeward.toml; treeward trust --yes; git add -A; git commit -qm treeward");
  return Object.assign(box, { check });
}
