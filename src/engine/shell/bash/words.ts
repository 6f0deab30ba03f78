import type { Word, WordPart } from "unbash";
import { GLOB, hasHole, markWildcards, UNKNOWN } from "../holes";
import type { Shell } from "../shell";
import { expandBraces, literal } from "./braces";
import { expandParameter, fieldSeparators, holdsNumber } from "./parameters";
import { commandOutput, processFile, runEmbedded } from "./substitutions";

/** Collects the words that one word of the source becomes. */
class Fields {
  private readonly finished: string[] = [];
  private current: string | undefined;

  /** Without `separators`, the results of unquoted expansions are not split. */
  constructor(private readonly separators?: string) {}

  add(text: string): void {
    this.current = (this.current ?? "") + text;
  }

  /** Adds the value of a variable or a substitution. */
  addExpanded(text: string, quoted: boolean): void {
    if (quoted || this.separators === undefined) {
      this.add(text);
      return;
    }
    const pieces = markWildcards(text).split(new RegExp(`[${RegExp.escape(this.separators)}]+`));
    for (const [index, piece] of pieces.entries()) {
      if (index > 0) this.endField();
      if (piece !== "") this.add(piece);
    }
  }

  /** Whether an expansion may give several words. That of a whole array does so between quotes too. */
  splits(quoted: boolean, { type, text }: WordPart): boolean {
    if (holdsNumber(text.replace(/^\$\{?|\}$/g, ""))) return false;
    return this.separators !== undefined && (!quoted || (type !== "CommandExpansion" && text.includes("@")));
  }

  endField(): void {
    if (this.current !== undefined) this.finished.push(this.current);
    this.current = undefined;
  }

  finish(): string[] {
    this.endField();
    return this.finished;
  }
}

/** Every expansion that bash applies to a command's words. Globs are marked, not matched. */
export function expandWords(words: readonly Word[], shell: Shell): string[] {
  const expanded = words.flatMap((word) => {
    if (!word.parts && !word.text.startsWith("~")) return word.value;
    return expandBraces(partsOf(word), shell.line.budget).flatMap((parts) =>
      expand(parts, new Fields(fieldSeparators(shell)), shell),
    );
  });
  shell.spendOn(expanded);
  return expanded;
}

/** A word where bash neither splits nor globs, such as an assignment's value. */
export function expandText(word: Word, shell: Shell): string {
  const text = expandPattern(word, shell, false);
  shell.spendOn([text]);
  return text;
}

/** A word that is matched against text: its unquoted wildcards are marked. */
export function expandPattern(word: Word, shell: Shell, marked = true): string {
  const parts = partsOf(word).map((part) => {
    if (part.type === "Glob" && !marked) return literal(part.value);
    return part.type === "Literal" && marked && !part.text.includes("\\") ? literal(markWildcards(part.value)) : part;
  });
  return expand(parts, new Fields(), shell).join(" ");
}

export function expandQuoted(parts: readonly WordPart[], shell: Shell): string {
  const fields = new Fields();
  for (const part of parts) addPart(part, true, fields, shell);
  return fields.finish().join(" ");
}

function partsOf(word: Word): readonly WordPart[] {
  return word.parts ?? [literal(word.value, word.text)];
}

function expand(parts: readonly WordPart[], fields: Fields, shell: Shell): string[] {
  for (const [index, part] of parts.entries()) {
    if (index === 0 && part.type === "Literal" && part.text.startsWith("~")) fields.add(expandTilde(part.value, shell));
    else addPart(part, false, fields, shell);
  }
  return fields.finish();
}

function expandTilde(text: string, shell: Shell): string {
  return text.replace(/^~[^/]*/, (tilde) => {
    const name = { "~": "HOME", "~+": "PWD", "~-": "OLDPWD" }[tilde];
    return (name && shell.variable(name)) ?? UNKNOWN;
  });
}

function addPart(part: WordPart, quoted: boolean, fields: Fields, shell: Shell): void {
  switch (part.type) {
    case "DoubleQuoted":
    case "LocaleString":
      if (part.parts.length === 0) fields.add("");
      for (const child of part.parts) addPart(child, true, fields, shell);
      break;
    case "SimpleExpansion":
    case "ParameterExpansion":
    case "CommandExpansion": {
      const words =
        part.type === "CommandExpansion"
          ? [commandOutput(part.script, shell)]
          : expandParameter(part, shell, { text: expandText, pattern: expandPattern });
      shell.spendOn(words);
      if (words.some(hasHole) && fields.splits(quoted, part)) shell.line.hasOpenWord = true;
      for (const [index, word] of words.entries()) {
        if (index > 0) fields.endField();
        fields.addExpanded(word, quoted);
      }
      break;
    }
    case "ProcessSubstitution":
      fields.add(processFile(part.script, shell));
      break;
    case "ArithmeticExpansion":
    case "ExtendedGlob":
    case "Glob":
      runEmbedded(part, shell);
      if (part.type === "ExtendedGlob") shell.line.hasOpenWord = true;
      fields.add(part.type === "Glob" ? GLOB + part.value : UNKNOWN);
      break;
    case "BraceExpansion":
      fields.add(part.parts ? `{${expandQuoted(part.parts, shell)}}` : part.text);
      break;
    default:
      fields.add(part.value);
  }
}
