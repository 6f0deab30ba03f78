import * as fs from "node:fs";
import { join } from "node:path";
import { sandbox } from "../../../support/sandbox";
import { ALIASES } from "./reading";

const SHELLS = { bash: ["bash", "-c"], powershell: ["pwsh", "-NoProfile", "-NonInteractive", "-Command"] };

/** The repository that labelled commands run in. `run` puts it back as it was, then runs one command for real. */
export function fixtureRepository() {
  const box = sandbox({ files: { "README.md": "hi\n", "src/a.ts": "x\n" } });
  for (const [name, value] of Object.entries(ALIASES)) box.git("config", `alias.${name}`, value);
  box.sh("git worktree add -q ../old && git worktree add -q ../gone && rm -rf ../gone && rm -r .git/hooks");

  const pristine = join(sandbox().root, "pristine");
  fs.cpSync(box.root, pristine, { recursive: true });
  const worktrees = () =>
    [...box.git("worktree", "list", "--porcelain").matchAll(/^worktree (.*)/gm)].map(([, path]) => path);
  const env = { ...box.env, TMPDIR: box.root, TERM: "dumb" };
  const before = worktrees();

  return {
    context: { cwd: box.repo, env },
    run(command, dialect = "bash") {
      fs.rmSync(box.root, { recursive: true });
      fs.cpSync(pristine, box.root, { recursive: true });
      const { stderr } = box.exec([...SHELLS[dialect], command], { env });
      const after = worktrees();
      const added = after.filter((path) => !before.includes(path));
      return { label: added.length > 0 || after.length !== before.length ? "governed" : "free", added, stderr };
    },
  };
}
