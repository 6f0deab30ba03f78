import { describe, expect, test } from "bun:test";
import * as fs from "node:fs";
import { join } from "node:path";
import { parseAddress } from "../../../src/engine/forges/address";
import { sandbox } from "../../support/sandbox";
import { forgeIn } from "../../system/forges/ask";

test.each([
  ["https://github.com/team/app.git", "github.com", "team/app", false],
  ["https://dev:se%40cret@GitLab.com:443/group/sub/app/", "gitlab.com", "group/sub/app", false],
  ["http://git.example:3000/gitea/team/app.git/", "git.example:3000", "gitea/team/app", false],
  ["ssh://git@git.example:2222/team/app.git", "git.example", "team/app", true],
  ["ssh://git@ssh.github.com:443/team/app", "github.com", "team/app", true],
  ["git@github.com:team/app.js.git", "github.com", "team/app.js", true],
  ["work:/42/app", "work", "42/app", true],
])("reads the remote %s", (url, host, path, isSsh) => {
  expect(parseAddress(url)).toEqual({ host, path, isSsh });
});

test.each([
  "/srv/team/app.git",
  "../a:team/app",
  "C:/team/app",
  "file:///team/app",
  "helper::team/app",
  "https://github.com/team",
  "https://github.com/{owner}/app",
  "-oProxyCommand=x:team/app",
])("%s is on no forge", (url) => {
  expect(parseAddress(url)).toBeUndefined();
});

/** They know their logins, and note every call to an API with the token that the real one would prefer. */
const STAND_INS = {
  gh: `[ "$1" = config ] && { [ "$4" = --host=code.example ]; exit; }
echo "gh $GH_HOST $GH_ENTERPRISE_TOKEN" >>"$HOME/calls"`,
  glab: `case "$3 $4" in
"host ") echo "$GITLAB_HOST" ;;
"token --host=lab.example") echo stored ;;
token*) echo "$GITLAB_TOKEN" ;;
*) echo "glab $GITLAB_HOST $GITLAB_TOKEN" >>"$HOME/calls" ;;
esac`,
  tea: `[ "$1" = login ] || { echo "tea $3 $4" >>"$HOME/calls"; exit; }
echo '[{"name":"cup","url":"https://cup.example/git/","ssh_host":"ssh.cup.example:2222","default":"false"}]'`,
  ssh: `if [ "$3" = work ]; then echo hostname github.com; else echo "hostname $3"; fi`,
};

describe.skipIf(process.platform === "win32")("the tool for a remote", () => {
  /** The call that a look makes, or else the advice, or else "none". */
  function outcomeFor(url, { lacks = "", env = {}, forge = undefined } = {}) {
    const box = sandbox();
    box.git("config", "remote.origin.url", url);
    box.git("config", "url.https://github.com/.insteadOf", "hub:");
    const bin = join(box.root, "bin");
    for (const [name, script] of Object.entries(STAND_INS).filter(([name]) => name !== lacks)) {
      box.write(join(bin, name), `#!/bin/sh\n${script}\n`);
      fs.chmodSync(join(bin, name), 0o755);
    }
    fs.symlinkSync(Bun.which("git"), join(bin, "git"));
    const tokens = { GH_ENTERPRISE_TOKEN: "secret", GITLAB_TOKEN: "secret" };
    const answer = forgeIn(box, { forge, env: { PATH: bin, ...tokens, ...env } }).look({ numbers: [1] });
    const calls = join(box.home, "calls");
    return box.exists(calls) ? box.read(calls).trim() : answer.noForge ? "none" : answer.next;
  }

  test.each([
    ["https://github.com/team/app", {}, "gh github.com secret"],
    ["hub:team/app", {}, "gh github.com secret"],
    ["git@work:team/app", {}, "gh github.com secret"],
    ["git@gitlab.com:group/sub/app", {}, "glab gitlab.com secret"],
    ["git@git.example:team/app", { env: { GH_HOST: "git.example" } }, "gh git.example secret"],
    ["git@git.example:team/app", { env: { GITLAB_HOST: "git.example:8443" } }, "glab git.example:8443 secret"],
    ["https://code.example/team/app", {}, "gh code.example"],
    ["https://lab.example/team/app", {}, "glab lab.example"],
    ["https://dev:pw@cup.example/git/team/app", {}, "tea --login=cup /repos/team/app/pulls/1"],
    ["ssh://git@ssh.cup.example:2222/team/app", {}, "tea --login=cup /repos/team/app/pulls/1"],
    ["https://github.corp.example/team/app", {}, "gh auth login --hostname github.corp.example"],
    ["https://gitlab.corp.example/team/app", {}, "glab auth login --hostname gitlab.corp.example"],
    ["https://codeberg.org/team/app", {}, "tea login add --url https://codeberg.org"],
    ["https://git.example/team/app", { forge: "glab" }, "glab auth login --hostname git.example"],
    ["https://git.example/team/app", {}, "none"],
    ["https://github.com/team/app", { forge: "none" }, "none"],
    ["https://github.com/team/app", { lacks: "gh" }, "none"],
    ["/srv/team/app", { forge: "gh" }, "none"],
  ])("%s with %j", (url, options, outcome) => {
    expect(outcomeFor(url, options)).toBe(outcome);
  });
});
