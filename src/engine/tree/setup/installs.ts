// Which folders a `setup` command installs into. Other commands may need what a linked folder holds, so a link is taken
// away only for these.

/** Each pattern is a program and its verb, as they stand once the options have been left out. */
const INSTALLS: { words: RegExp; folders: string[] }[] = [
  {
    words:
      /\b(npm|pnpm|bun|yarn)(@\S+)? (ci|i|(clean-)?install|add|up|update|upgrade|remove|uninstall|prune|dedupe|rebuild|workspaces focus)( |$)|(^|\b(corepack|env|exec|npx|then|else|do) )yarn$/,
    folders: ["node_modules"],
  },
  {
    words:
      /\b(pip[\d.]*|uv|poetry|pipenv|pdm) (install|sync|add|update|remove|uninstall|venv)( |$)|\buv run |\b(python[\d.]* venv|virtualenv)( |$)/,
    folders: [".venv", "venv"],
  },
  {
    words: /\b(composer|bundle) (install|update|require|add)( |$)|^bundle$|\bgo mod vendor$/,
    folders: ["vendor", "bundle"],
  },
  { words: /\bmix deps\.(get|update)( |$)/, folders: ["deps"] },
];
const OPTION_WITH_VALUE =
  /\s(--(prefix|filter|cwd|dir|directory|project|workspace|loglevel|registry|cache)|-[CF]|(?<=\bnpm )-w)\s+\S+/g;
const COMMENT_OR_REDIRECTION = /\s#[^\n"']*$|\d*[<>]+&?\s*[^\s;&|()]+/gm;
/** It then installs for the whole machine, or not at all. */
const NOT_INTO_TREE = /(^|\s)(-g|--global|global|--user|--system|--no-sync)(\s|$)/;
const ONLY_TALKS = /^[\s{]*((then|else|do)\s+)?(echo|printf)\s|\b(yarn|bundle)\s+(-v|--version)\b/;

export function foldersFilledBy(command: string): string[] {
  const parts = command
    .replaceAll("\\\n", " ")
    .replace(COMMENT_OR_REDIRECTION, " ")
    .split(/[;&|()\n]/)
    .filter((part) => !NOT_INTO_TREE.test(part) && !ONLY_TALKS.test(part));
  const bare = parts.map((part) =>
    part
      .replace(OPTION_WITH_VALUE, " ")
      .split(/[\s"']+/)
      .filter((word) => word && !/^-|^\w+=/.test(word))
      .join(" "),
  );
  return INSTALLS.flatMap(({ words, folders }) => (bare.some((part) => words.test(part)) ? folders : []));
}
