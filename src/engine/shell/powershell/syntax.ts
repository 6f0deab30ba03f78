import type { Budget } from "../limits";

/** Text; a variable's name; or the statements in `(...)`, `$(...)` or `{...}`. */
export type Piece = { text: string } | { variable: string } | { group: Pipeline[] } | { block: Pipeline[] };

export interface Word {
  pieces: Piece[];
  /** It begins with a quote, so at the start of a command it is a value and not a program. */
  quoted: boolean;
}

export type Command = Word[];
export type Pipeline = Command[];

const BLANK = /(?:[^\S\n]|`\r?\n)+|<#[\s\S]*?(?:#>|$)|#.*/y;
const SEPARATOR = /&&|\|\||[;\n|]/y;
/** These are words even with no space around them. A lone `&` calls what follows. */
const OPERATOR = /[\d*]?>&\d|[\d*]?>>?|[&,]|\+?=(?<=(?:\$[\w:]{1,64}|\s)\+?=)/y;
const BARE = /[^\s;|&,>(){}'"`$]+|\$(?![\w({])/y;
const VARIABLE = /\$(?:\{([^}]{0,200})\}|(\w+(?::\w+)?))/y;
const ESCAPES: Record<string, string> = { n: "\n", t: "\t", r: "\r" };

/** As much of PowerShell's grammar as it takes to find the commands. No input is an error. */
export function parsePowerShell(code: string, budget: Budget): Pipeline[] {
  let at = 0;
  const take = (pattern: RegExp) => {
    pattern.lastIndex = at;
    const match = pattern.exec(code);
    if (match) at = pattern.lastIndex;
    return match ?? undefined;
  };

  function statements(closer?: string): Pipeline[] {
    const pipelines: Pipeline[] = [[[]]];
    while (at < code.length) {
      const pipeline = pipelines.at(-1) ?? [];
      const command = pipeline.at(-1) ?? [];
      if (take(BLANK)) continue;
      const separator = take(SEPARATOR)?.[0];
      if (separator === "|") pipeline.push([]);
      else if (separator && command.length > 0) pipelines.push([[]]);
      else if (separator) continue;
      else if (code[at] !== ")" && code[at] !== "}") command.push(word());
      else if (code[at++] === closer) break;
    }
    return pipelines;
  }

  function word(): Word {
    const operator = take(OPERATOR)?.[0];
    if (operator) return { pieces: [{ text: operator }], quoted: false };
    const quoted = /^@?["']/.test(code.slice(at, at + 2));
    if (take(/@?\{/y)) return { pieces: [{ block: budget.nested(() => statements("}")) }], quoted };
    if (take(/@?\(/y)) return { pieces: [withMembers(group())], quoted };

    const pieces: Piece[] = [];
    for (let more = nextPieces(); more; more = nextPieces()) {
      for (const piece of more) pieces.push(piece);
      if (pieces.length === 1 && "variable" in (more[0] ?? {}) && /^\+?=/.test(code.slice(at, at + 2))) break;
    }
    return { pieces, quoted };
  }

  function nextPieces(): Piece[] | undefined {
    const literal = take(/@'\r?\n([\s\S]*?)(?:\r?\n'@|$)/y)?.[1] ?? singleQuoted();
    if (literal !== undefined) return [{ text: literal }];
    if (take(/@"\r?\n/y)) return interpolated(/\r?\n"@/y, /[^`$\r\n]+|[\s\S]/y);
    if (take(/"/y)) return interpolated(/"(?!")/y, /[^`$"]+|"(")|[\s\S]/y);
    const piece = expansion() ?? literalPiece(take(BARE)?.[0]);
    return piece && ["variable" in piece ? withMembers(piece) : piece];
  }

  /** `$file.FullName` is the path we already have. Any other member makes the value unknown. */
  function withMembers(value: Piece): Piece {
    take(/\.(?:FullName|Path|Source)\b/iy);
    if (!take(/[.[][\w.[\]]+/y)) return value;
    return {
      group: [
        [
          [
            { pieces: [value], quoted: true },
            { pieces: [{ text: "-member" }], quoted: false },
          ],
        ],
      ],
    };
  }

  function singleQuoted(): string | undefined {
    const runs: string[] = [];
    for (let run = take(/'([^']*)'?/y); run; run = take(/'([^']*)'?/y)) runs.push(run[1] ?? "");
    return runs.length > 0 ? runs.join("'") : undefined;
  }

  function interpolated(closer: RegExp, plain: RegExp): Piece[] {
    const pieces: Piece[] = [{ text: "" }];
    while (at < code.length && !take(closer)) {
      const piece = expansion();
      const match = piece ? undefined : take(plain);
      pieces.push(piece ?? { text: match?.[1] ?? match?.[0] ?? "" });
    }
    return pieces;
  }

  function expansion(): Piece | undefined {
    if (take(/\$\(/y)) return group();
    const variable = take(VARIABLE);
    if (variable) return { variable: variable[1] ?? variable[2] ?? "" };
    const escaped = take(/`([\s\S]?)|(\$)(?=\{)/y);
    return escaped && { text: ESCAPES[escaped[1] ?? ""] ?? escaped[1] ?? "$" };
  }

  function group(): Piece {
    return { group: budget.nested(() => statements(")")) };
  }

  return statements();
}

function literalPiece(text: string | undefined): Piece | undefined {
  return text === undefined ? undefined : { text };
}

/** A word's text, when it is one unquoted piece. */
export function bareText(word: Word | undefined): string | undefined {
  const piece = word && !word.quoted && word.pieces.length === 1 ? word.pieces[0] : undefined;
  return piece && "text" in piece ? piece.text : undefined;
}

/** Environment variables share their names with bash's. The rest ignore case, and take a `$` to stay apart. */
export function variableName(spelling: string): string {
  if (/^(env:|pwd$|home$)/i.test(spelling)) return spelling.replace(/^env:/i, "").toUpperCase();
  const name = spelling.toLowerCase().replace(/^(script|global|local|using):/, "");
  return name === "args" ? "@" : `$${name}`;
}
