// What `treeward cd` must do with a lease's variables, checked at the prompt of each real shell.

import { expect, test } from "bun:test";
import { join } from "node:path";
import { project } from "../leases/support";
import { onTerminal } from "../terminal/support";

const POSIX = { strict: "set -u", own: "export PORT='my own'; API_PORT=hidden" };
const SHELLS = {
  bash: { ...POSIX, argv: ["bash", "--norc", "-i"], load: 'eval "$(treeward shell-init bash)"' },
  zsh: { ...POSIX, argv: ["zsh", "-f", "+Z", "-i"], load: 'eval "$(treeward shell-init zsh)"' },
  fish: {
    argv: ["fish", "--no-config", "-i"],
    load: "treeward shell-init fish | source",
    strict: "true",
    own: "set -gx PORT 'my own'; set -g API_PORT hidden",
  },
};

/** Notes what a program would see. */
const LOOK = "sh ~/look";

export function withPorts(options = {}) {
  const box = project({ ...options, config: '[worktree]\nports = ["PORT", "API_PORT"]\n' });
  box.write(join(box.home, "look"), 'echo "${TREEWARD_RID-none},${PORT-none},${API_PORT-none}" >>~/seen');
  box.write(join(box.home, ".local/share/fish/generated_completions/none"), "");
  return box;
}

/** Each line gets a prompt of its own. Returns the lines of ~/seen. */
export async function typed(box, shell, lines) {
  const session = onTerminal(box, SHELLS[shell].argv, { cols: 300 });
  session.type([...lines, "exit", ""].join("\r"));
  const { output } = await session.ended();
  expect(output.match(/.*(unbound|not set|not found|Unknown command|syntax error).*/g)).toBeNull();
  return box.read(join(box.home, "seen")).trim().split("\n");
}

export function variableCases(shell) {
  const { load, strict, own } = SHELLS[shell];
  const seenIn = (box, rid) => {
    const { PORT, API_PORT } = box.must("status", rid).env;
    return `${rid},${PORT},${API_PORT}`;
  };

  test("cd sets the variables, and each way out gives back the person's own", async () => {
    const box = withPorts();
    for (const rid of ["one", "two", "three"]) box.spawn(rid);
    const [one, two, three] = ["one", "two", "three"].map((rid) => seenIn(box, rid));
    const before = "none,my own,none";
    const steps = [
      ["treeward cd one", one],
      [`cd src; ${load}`, one],
      ["treeward cd typo", one],
      ["treeward cd two", two],
      ["treeward cd", before],
      ["treeward cd one", one],
      ['cd "$TREEWARD_MAIN"', before],
      ["treeward cd two", two],
      ["treeward release", before],
      ["treeward cd three", three],
      ["sh -c 'cd $TREEWARD_MAIN; treeward release three'", before],
    ];
    const lines = [strict, own, load, ...steps.flatMap(([line]) => [line, LOOK]), 'echo "$API_PORT" >>~/seen'];
    expect(await typed(box, shell, lines)).toEqual([...steps.map(([, seen]) => seen), "hidden"]);
  });

  test("a value is never run, on the way in or out", async () => {
    const box = withPorts({ name: "a=b $(touch ran) `touch ran` *[x] \\n'" });
    const { path } = box.spawn();
    const show = "printenv TREEWARD_PATH >>~/seen";
    const odd = shell === "fish" ? "set -gx PORT '$(touch ran)=x'" : "export PORT='$(touch ran)=x'";
    const seen = await typed(box, shell, [odd, load, "treeward cd task", show, "cd ~", LOOK]);
    expect(seen).toEqual([path, "none,$(touch ran)=x,none"]);
    expect(box.sh("find . -name ran", box.root)).toBe("");
  });
}
