import { type OptionSpec, type Options, parseLeadingOptions } from "../options";
import { quotedWords } from "../quoted-words";
import { type Program, type ProgramResult, type Shell, UNREADABLE } from "../shell";
import { runPackageScript } from "./package-scripts";

/** A program that runs the command in its arguments. Options are named by their first spelling. */
interface Wrapper {
  options?: OptionSpec;
  /** It runs a command only after one of these words, as in `uv run`. */
  verbs?: string[];
  /** How many operands of its own come before the command. */
  skip?: number;
  /** Options with which it runs nothing. */
  inert?: string[];
  /** The option that names the folder to run in. */
  chdir?: string;
  /** The option whose value is shell code. */
  code?: string;
  /** The option whose value is split into the command's first words. */
  split?: string;
  /** It hands the command to a shell: all its words joined, or only a command that is one word. `--exec` stops it. */
  joins?: "all" | "one";
  /** It takes `NAME=value` before the command. */
  assigns?: boolean;
  /** With these options and no command, it starts a shell on its input. */
  interactive?: string[];
  repeats?: boolean;
  /** What it does when its verb is none of `verbs`. */
  otherwise?: Program;
}

const PACKAGE_RUNNER = "-p|--package= -c|--call= -w|--workspace= -F|--filter= -C|--dir|--cwd|--prefix=";

const TABLE: Record<string, Wrapper> = {
  "env genv": {
    options: "-u|--unset= -C|--chdir= -S|--split-string= -a|--argv0= -P=",
    chdir: "-C",
    split: "-S",
    assigns: true,
  },
  sudo: {
    options: `-u|--user= -g|--group= -h|--host= -p|--prompt= -C|--close-from= -D|--chdir= -R|--chroot= -r|--role=
      -t|--type= -T|--command-timeout= -U|--other-user= -l|--list -e|--edit -v|--validate -s|--shell -i|--login`,
    inert: ["-l", "-e", "-v", "-V"],
    chdir: "-D",
    assigns: true,
    interactive: ["-s", "-i"],
  },
  doas: { options: "-u= -C=", inert: ["-C"], interactive: ["-s"] },
  "su sg": { options: "-c|--command= -s|--shell= -g|--group=", skip: 1, code: "-c" },
  runuser: { options: "-u|--user= -g|--group= -c|--command= -s|--shell=", code: "-c" },
  "nohup setsid chronic unbuffer noglob nocorrect busybox eatmydata fakeroot winpty rtk": {},
  "command builtin": { inert: ["-v", "-V"] },
  exec: { options: "-a=" },
  "time gtime": { options: "-f|--format= -o|--output=" },
  "timeout gtimeout": { options: "-k|--kill-after= -s|--signal=", skip: 1 },
  nice: { options: "-n|--adjustment=" },
  ionice: { options: "-c|--class= -n|--classdata=", inert: ["-p", "-P", "-u"] },
  "chrt taskset": { skip: 1, inert: ["-p"] },
  faketime: { skip: 1 },
  stdbuf: { options: "-i|--input= -o|--output= -e|--error=" },
  flock: { options: "-w|--wait|--timeout= -E|--conflict-exit-code= -c|--command=", skip: 1, code: "-c" },
  script: { options: "-c|--command= -O|--log-out= -T|--log-timing= -E|--echo=", skip: 1, code: "-c" },
  unshare: { options: "-w|--wd= -S|--setuid= -G|--setgid=", chdir: "-w" },
  "strace ltrace": { options: "-o|--output= -e= -s= -p= -u= -E= -P= -a=" },
  caffeinate: { options: "-t= -w=" },
  "xvfb-run": { options: "-n= -s= -e= -f=" },
  "systemd-run": {
    options: "-u|--unit= -p|--property= -E|--setenv= --working-directory=",
    chdir: "--working-directory",
  },
  "ssh-agent": { options: "-a= -t=" },
  watch: { options: "-n|--interval= -q|--equexit= -d|--differences? --exec|-x", joins: "all", repeats: true },
  tmux: {
    options: "-s= -n= -t= -c= -e= -L= -S= -x= -y=",
    verbs: ["new", "new-session", "neww", "new-window", "splitw", "split-window", "run", "run-shell"],
    chdir: "-c",
    joins: "one",
  },
  screen: { options: "-S= -c= -t=", inert: ["-X"] },
  hyperfine: { options: "-w|--warmup= -r|--runs= -p|--prepare=", joins: "one", repeats: true },
  "nix-shell": { options: "--run|--command= -p=", code: "--run" },
  entr: { repeats: true },
  "cross-env dotenv": { options: "-e= -v=", assigns: true },
  "npx bunx pnpx": { options: PACKAGE_RUNNER, code: "-c" },
  "npm pnpm yarn": {
    options: PACKAGE_RUNNER,
    verbs: ["exec", "x", "dlx"],
    code: "-c",
    chdir: "-C",
    otherwise: runPackageScript,
  },
  "uv poetry pipenv pdm hatch pixi rye": {
    options: "--directory= --project= --with= -p|--python= --group= --extra= -e=",
    verbs: ["run"],
    chdir: "--directory",
  },
  "conda mamba micromamba": { options: "-n|--name= -p|--prefix= --cwd=", verbs: ["run"], chdir: "--cwd" },
  "bundle rbenv pyenv asdf": { verbs: ["exec"] },
  direnv: { verbs: ["exec"], skip: 1 },
  mise: { options: "-c|--command= -C|--cd=", verbs: ["exec", "x"], code: "-c", chdir: "-C" },
};

export const WRAPPERS: Record<string, Program> = Object.fromEntries(
  Object.entries(TABLE).map(([names, wrapper]) => [names, (args, shell) => unwrap(wrapper, args, shell)]),
);

function unwrap(wrapper: Wrapper, args: string[], caller: Shell): ProgramResult {
  const options = ownOptions(wrapper, args);
  if (!options) return wrapper.otherwise?.(args, caller) ?? UNREADABLE;
  if (options.wantsHelp || options.has(...(wrapper.inert ?? []))) return UNREADABLE;
  const setting = (name: string | undefined) => (name === undefined ? undefined : options.value(name));
  const shell = (wrapper.repeats ? caller.repeating() : caller).inside(setting(wrapper.chdir) ?? ".");

  const code = setting(wrapper.code);
  if (code !== undefined) return shell.runScript(code);
  let argv = [...quotedWords(setting(wrapper.split) ?? ""), ...options.operands];
  if (wrapper.assigns) argv = withoutAssignments(argv, shell);
  if (argv.length === 0 && options.has(...(wrapper.interactive ?? []))) return shell.launch(["sh"]);
  if (wrapper.joins === "all" ? !options.has("--exec") : wrapper.joins && argv.length === 1)
    return shell.runScript(argv.join(" "));
  return argv.length === 0 ? UNREADABLE : { output: shell.launch(argv).output };
}

/** Options may also follow a verb or an operand of the wrapper's own, as in `flock file -c code`. */
function ownOptions({ options: spec, verbs, skip = 0 }: Wrapper, args: string[]): Options | undefined {
  // A lone dash is an option to `env` and `su`.
  const options = parseLeadingOptions(args[0] === "-" ? args.slice(1) : args, spec);
  if (verbs && !verbs.includes(options.operands[0] ?? "")) return undefined;
  for (let own = skip + (verbs ? 1 : 0); own > 0; own--) {
    const { given, operands } = parseLeadingOptions(options.operands.slice(1), spec);
    for (const option of given) options.given.push(option);
    options.operands = operands;
  }
  return options;
}

function withoutAssignments(argv: string[], shell: Shell): string[] {
  for (const [index, word] of argv.entries()) {
    const [, name, value = ""] = /^(\w+)=(.*)/s.exec(word) ?? [];
    if (name !== undefined) shell.scope.export(name, [value]);
    else if (word !== "--") return argv.slice(index);
  }
  return [];
}
