// How a project of each ecosystem is installed and tested, as far as its files tell.

import { isObject } from "../platform/text";

export interface ProjectFolder {
  /** Whether a new tree will have that file. One that git ignores does not count, nor a lock file that it does not track. */
  has(name: string): boolean;
  /** Whether it is there, even if git ignores it. */
  sees(name: string): boolean;
  /** Empty if it is not there. */
  read(name: string): string;
  names: string[];
}

interface ProjectCommands {
  prepare?: string;
  check?: string;
  /** It has its own lock file, so it needs its own install even below a workspace. */
  isLocked: boolean;
}

type Ecosystem = (folder: ProjectFolder) => ProjectCommands | undefined;

/** None of these installs rewrites a lock file that is committed. */
export const ECOSYSTEMS: Ecosystem[] = [javaScript, python, rust, go, ruby, php, elixir, java, swift, dotNet, dart];

const JAVASCRIPT_LOCKS = {
  "pnpm-lock.yaml": "pnpm",
  "bun.lock": "bun",
  "bun.lockb": "bun",
  "yarn.lock": "yarn",
  "package-lock.json": "npm",
  "npm-shrinkwrap.json": "npm",
};

function javaScript({ has, sees, read }: ProjectFolder): ProjectCommands | undefined {
  const locks = Object.entries(JAVASCRIPT_LOCKS);
  const [lock, byLock] = locks.find(([name]) => has(name)) ?? locks.find(([name]) => sees(name)) ?? [];
  if (!lock && !has("package.json")) return undefined;
  const { scripts, packageManager, dependencies, devDependencies, workspaces } = jsonIn(read("package.json"));
  const manager = byLock ?? /^(npm|pnpm|yarn|bun)@/.exec(String(packageManager))?.[1] ?? "npm";
  const isLocked = lock !== undefined && has(lock);
  const frozen =
    manager === "npm"
      ? "npm ci"
      : `${manager} install ${manager === "yarn" && has(".yarnrc.yml") ? "--immutable" : "--frozen-lockfile"}`;
  // A new lock file in every tree would end up in an agent's commit.
  const plain = manager === "npm" && !lock ? "npm install --no-package-lock" : `${manager} install`;
  const needsInstall = lock ?? dependencies ?? devDependencies ?? workspaces;
  const hasTest = isObject(scripts) && typeof scripts.test === "string" && !scripts.test.includes("no test specified");
  return {
    isLocked,
    prepare: isLocked ? frozen : needsInstall ? plain : undefined,
    // To Bun, a bare `test` is its own runner.
    check: hasTest ? `${manager} ${manager === "bun" ? "run test" : "test"}` : undefined,
  };
}

/** Poetry and Pipenv would otherwise use the environment that the person has activated, which is the main checkout's. */
const DEACTIVATE = "unset VIRTUAL_ENV CONDA_PREFIX &&";

/** Poetry and Pipenv name an environment after its folder, so a tree that has moved would not find it outside. */
function python({ has, sees, read, names }: ProjectFolder): ProjectCommands | undefined {
  const manifest = read("pyproject.toml");
  const requirements = names.filter(
    (name) => /^(requirements([-_](dev|tests?))?|(dev|test)[-_]requirements)\.txt$/.test(name) && has(name),
  );
  const usesPytest = [manifest, read("Pipfile"), ...requirements.map(read)].some((text) => /\bpytest\b/.test(text));
  const found = (isLocked: boolean, prepare: string, pytest: string) => ({
    isLocked,
    prepare,
    check: usesPytest ? pytest : undefined,
  });

  if (sees("uv.lock") || manifest.includes("[tool.uv")) {
    const frozen = has("uv.lock") ? " --frozen" : "";
    return found(has("uv.lock"), `uv sync${frozen}`, `uv run${frozen} pytest`);
  }
  if (sees("poetry.lock") || manifest.includes("[tool.poetry"))
    return found(
      has("poetry.lock"),
      `${DEACTIVATE} POETRY_VIRTUALENVS_IN_PROJECT=true poetry install`,
      `${DEACTIVATE} poetry run pytest`,
    );
  if (sees("Pipfile.lock") || has("Pipfile")) {
    return found(
      has("Pipfile.lock"),
      `${DEACTIVATE} PIPENV_VENV_IN_PROJECT=1 pipenv ${has("Pipfile.lock") ? "sync" : "install"} --dev`,
      `${DEACTIVATE} pipenv run pytest`,
    );
  }
  const install = `python3 -m venv .venv && .venv/bin/pip install ${requirements.map((name) => `-r ${name}`).join(" ")}`;
  return requirements.length > 0 ? found(true, install, ".venv/bin/python -m pytest") : undefined;
}

function rust({ has }: ProjectFolder): ProjectCommands | undefined {
  if (!has("Cargo.toml") && !has("Cargo.lock")) return undefined;
  const check = `cargo test${has("Cargo.lock") ? " --locked" : ""}`;
  return { isLocked: has("Cargo.lock"), prepare: `${check} --no-run`, check };
}

/** Go keeps what it has built in one cache for all trees. */
function go({ has }: ProjectFolder): ProjectCommands | undefined {
  return has("go.mod") || has("go.sum")
    ? { isLocked: true, prepare: "go mod download", check: "go test ./..." }
    : undefined;
}

function ruby({ has, read }: ProjectFolder): ProjectCommands | undefined {
  if (!has("Gemfile") && !has("Gemfile.lock")) return undefined;
  const runner = has(".rspec") ? "rspec" : /test|rails/i.test(read("Rakefile")) ? "rake test" : undefined;
  return { isLocked: has("Gemfile.lock"), prepare: "bundle install", check: runner && `bundle exec ${runner}` };
}

function php({ has, read }: ProjectFolder): ProjectCommands | undefined {
  if (!has("composer.json") && !has("composer.lock")) return undefined;
  const { scripts } = jsonIn(read("composer.json"));
  const phpUnit = has("phpunit.xml") || has("phpunit.xml.dist") ? "vendor/bin/phpunit" : undefined;
  return {
    isLocked: has("composer.lock"),
    prepare: "composer install",
    check: isObject(scripts) && scripts.test ? "composer test" : phpUnit,
  };
}

function elixir({ has }: ProjectFolder): ProjectCommands | undefined {
  if (!has("mix.exs") && !has("mix.lock")) return undefined;
  return { isLocked: has("mix.lock"), prepare: "mix deps.get && MIX_ENV=test mix deps.compile", check: "mix test" };
}

function java({ has, names }: ProjectFolder): ProjectCommands | undefined {
  if (names.some((name) => /^(build|settings)\.gradle(\.kts)?$/.test(name))) {
    const gradle = has("gradlew") ? "./gradlew" : "gradle";
    return { isLocked: has("gradlew"), prepare: `${gradle} --no-daemon assemble`, check: `${gradle} --no-daemon test` };
  }
  const maven = has("mvnw") ? "./mvnw" : "mvn";
  return has("pom.xml")
    ? { isLocked: has("mvnw"), prepare: `${maven} --batch-mode test-compile`, check: `${maven} --batch-mode test` }
    : undefined;
}

/** What Swift has compiled does not survive a move, and neither does CMake's cache. */
function swift({ has }: ProjectFolder): ProjectCommands | undefined {
  return has("Package.swift")
    ? { isLocked: has("Package.resolved"), prepare: "swift package resolve", check: "swift test" }
    : undefined;
}

function dotNet({ names }: ProjectFolder): ProjectCommands | undefined {
  const isProject = names.some((name) => /\.(slnx?|[cf]sproj)$/.test(name));
  return isProject ? { isLocked: false, prepare: "dotnet build", check: "dotnet test" } : undefined;
}

function dart({ has, read }: ProjectFolder): ProjectCommands | undefined {
  if (!has("pubspec.yaml")) return undefined;
  const tool = /sdk: *flutter/.test(read("pubspec.yaml")) ? "flutter" : "dart";
  return { isLocked: has("pubspec.lock"), prepare: `${tool} pub get`, check: has("test") ? `${tool} test` : undefined };
}

function jsonIn(text: string): Record<string, unknown> {
  try {
    const parsed = JSON.parse(text);
    return isObject(parsed) ? parsed : {};
  } catch {
    // The installer will say what is wrong with it.
    return {};
  }
}
