import fc from "fast-check";
import { quote } from "../../../../src/engine/platform/text";

const doubleQuote = (code) => `"${code.replace(/["$`\\]/g, "\\$&")}"`;
const script = (depth) => `"$TMPDIR/script${depth}"`;

/** Each wraps shell code so that it still runs. `depth` keeps names and delimiters apart. */
const RUNNING = [
  (code) => `git status -s\n${code}`,
  (code) => `test -d . && {\n${code}\n}`,
  (code) => `test -d nosuch || (\n${code}\n)`,
  (code) => `{\n${code}\n} 2>&1 | cat`,
  (code) => `{\n${code}\n} &\nwait`,
  (code) => `(cd "$HOME/../app/src" && {\n${code}\n})`,
  (code) => `if [ -d nosuch ]; then :; else\n${code}\nfi`,
  (code) => `for n in one; do\n${code}\ndone`,
  (code) => `while true; do\n${code}\nbreak; done`,
  (code) => `case x in y) ;; x)\n${code}\n;; esac`,
  (code, depth) => `f${depth}() {\n${code}\n}; f${depth}`,
  (code) => `out=$(\n${code}\n)`,
  (code) => `echo "got $(\n${code}\n)"`,
  (code) => `echo \`${code.replace(/[$`\\]/g, "\\$&")}\n\``,
  (code) => `cat <(\n${code}\n)`,
  (code, depth) => `cat <<END${depth}\n$(eval ${quote(code)})\nEND${depth}`,
  (code) => `bash -c ${quote(code)}`,
  (code) => `bash --norc -o pipefail -c ${doubleQuote(code)}`,
  (code, depth) => `bash <<'END${depth}'\n${code}\nEND${depth}`,
  (code) => `bash <<< ${quote(code)}`,
  (code) => `printf '%s\\n' ${quote(code)} | bash -s`,
  (code) => `eval ${doubleQuote(code)}`,
  (code) => `code=${quote(code)}; eval "$code"`,
  (code) => `words=(bash -c ${quote(code)}); "\${words[@]}"`,
  (code) => `env -u X A=1 nice -n 1 bash -c ${quote(code)}`,
  (code) => `command nohup bash -c ${quote(code)}`,
  (code) => `echo x | xargs -n1 bash -c ${quote(code)}`,
  (code) => `CODE=${quote(code)} find . -maxdepth 0 -exec bash -c 'eval "$CODE"' \\;`,
  (code, depth) => `git -c alias.a${depth}=${quote(`!bash -c ${quote(code)}`)} a${depth}`,
  (code, depth) => `cat > ${script(depth)} <<'END${depth}'\n${code}\nEND${depth}\nbash ${script(depth)}`,
  (code, depth) => `printf %s ${quote(code)} > ${script(depth)}; . ${script(depth)}`,
  (code) => {
    const program = `require("child_process").spawnSync("bash", ${JSON.stringify(["-c", code])})`;
    return `${quote(process.execPath)} -e ${quote(program)}`;
  },
];

/** Each turns shell code into text that nothing runs. */
const MENTIONING = [
  (code) => `echo ${doubleQuote(code)}`,
  (code) => `grep -rF -- ${quote(code)} .`,
  (code) => `git commit -q --allow-empty -m ${quote(code)}`,
  (code, depth) => `git commit -q --allow-empty -m "$(cat <<'END${depth}'\n${code}\nEND${depth}\n)"`,
  (code, depth) => `cat > ${script(depth)} <<'END${depth}'\n${code}\nEND${depth}`,
  (code) => `${code.replace(/^/gm, "# ")}\ntrue`,
  (code) => `bash -n -c ${quote(code)}`,
  (code) => `note=${quote(code)}`,
  (code, depth) => `unused${depth}() {\n${code}\n}`,
];

const GIT = ["git", "git -C .", "git --no-pager -c a.b=c", "\\git", "'git'", "command git", '"$(command -v git)"'];
const GOVERNED = [
  "worktree add ../w",
  "worktree add -qfb x -- ../w",
  "worktree add --det ../w",
  "work''tree remove old",
  "worktree move old ../new",
  "worktree prune",
  "wt prune -v",
  "wta ../w",
];
const FREE = ["worktree list", "worktree prune -nv", "worktree add -h", "wt list", "st", "log -- worktree add"];

/** `commands`, inside up to `depth` forms. */
export function nestings(commands, depth) {
  const form = fc.oneof(
    { arbitrary: fc.constantFrom(...RUNNING), weight: 7 },
    { arbitrary: fc.constantFrom(...MENTIONING), weight: 1 },
  );
  return fc
    .tuple(commands, fc.array(form, { minLength: 1, maxLength: depth }))
    .map(([command, forms]) => forms.reduce((code, wrap, level) => wrap(code, level), command));
}

export const gitCommands = fc
  .tuple(fc.constantFrom(...GIT), fc.constantFrom(...GOVERNED, ...FREE))
  .map((words) => words.join(" "));
