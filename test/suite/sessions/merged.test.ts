import { expect, test } from "bun:test";
import { join } from "node:path";
import { COMMIT, session, wired } from "./client";

test("a tree whose work is merged on the remote stays while its spawner waits to write there", () => {
  const box = wired();
  const remote = join(box.root, "origin.git");
  box.git("init", "-q", "--bare", "-b", "main", remote);
  box.git("remote", "add", "origin", remote);
  box.git("push", "-qu", "origin", "main");
  const claude = session(box);
  claude.start();
  claude.send("UserPromptSubmit", { prompt: "Go" });
  const tree = claude.shell("treeward spawn login").stdout.trim();
  claude.shell(`cd ${tree} && ${COMMIT}`);
  const tool_input = { file_path: join(tree, "more.txt"), content: "more" };
  claude.before("Write", tool_input);
  claude.send("PermissionRequest", { tool_name: "Write", tool_input });
  box.data(["push", "login"]);
  box.sh("git push -q origin HEAD:main && git fetch -q", tree);

  box.sweep();
  box.data(["gc"]);
  expect(box.leaseAt(tree)?.state).toBe("waiting");
  claude.send("Stop");
  box.sweep();
  expect(box.exists(tree)).toBe(false);
});
