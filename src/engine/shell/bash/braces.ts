import type { WordPart } from "unbash";
import { markWildcards, UNKNOWN } from "../holes";
import type { Budget } from "../limits";

type Token = WordPart | "{" | "," | "}";
type Alternatives = (readonly WordPart[])[];

const LONGEST_SEQUENCE = 1000;
const WORK_PER_WORD = 16;

/** `a{b,c}` becomes `ab` and `ac`. The parser finds the outermost braces; the ones inside are paired here. */
export function expandBraces(parts: readonly WordPart[], budget: Budget): Alternatives {
  if (!parts.some(({ type }) => type === "BraceExpansion")) return [parts];
  const tokens = parts.flatMap(tokensOf).reverse();

  const sequence = (isNested: boolean): Alternatives => {
    let words: WordPart[][] = [[]];
    while (tokens.length > 0 && !(isNested && (tokens.at(-1) === "," || tokens.at(-1) === "}"))) {
      const token = tokens.pop() ?? "";
      const endings = token === "{" ? budget.nested(group) : [[typeof token === "string" ? literal(token) : token]];
      budget.spend(words.length * endings.length * WORK_PER_WORD);
      if (endings.length > 1) budget.spend(words.length * endings.length * (words[0]?.length ?? 0));
      words = words.flatMap((word) => endings.map((ending) => extended(endings.length > 1 ? [...word] : word, ending)));
    }
    return words;
  };

  const group = (): Alternatives => {
    const choices = [sequence(true)];
    while (tokens.pop() === ",") choices.push(sequence(true));
    if (choices.length > 1) return choices.flat();
    return choices.flat().flatMap((word) => range(word) ?? [[literal("{"), ...word, literal("}")]]);
  };

  return sequence(false);
}

export function literal(value: string, text = value): WordPart {
  return { type: "Literal", value, text, pos: 0, end: 0 };
}

function extended(word: WordPart[], ending: readonly WordPart[]): WordPart[] {
  for (const part of ending) word.push(part);
  return word;
}

function tokensOf(part: WordPart): Token[] {
  if (part.type !== "BraceExpansion") return [part];
  const inside = (part.parts ?? [literal(part.text.slice(1, -1))]).flatMap((child): Token[] => {
    if (child.type !== "Literal") return [child];
    return (child.text.match(/\\.|[{,}]|[^\\{,}]+/gs) ?? []).map((piece) => {
      if (piece === "{" || piece === "," || piece === "}") return piece;
      return piece.startsWith("\\") ? literal(piece.slice(1), piece) : literal(markWildcards(piece));
    });
  });
  return ["{", ...inside, "}"];
}

/** `{1..3}`, `{01..10..2}` or `{a..e}`. */
function range(word: readonly WordPart[]): Alternatives | undefined {
  const text = word.length === 1 ? word[0]?.text : undefined;
  const [, from, to, by = "1"] = /^(-?\d+|[a-z])\.\.(-?\d+|[a-z])(?:\.\.-?(\d+))?$/i.exec(text ?? "") ?? [];
  if (from === undefined || to === undefined) return undefined;

  const isLetters = Number.isNaN(Number(from));
  const [first, last] = isLetters ? [from.charCodeAt(0), to.charCodeAt(0)] : [Number(from), Number(to)];
  const step = (Number(by) || 1) * (last < first ? -1 : 1);
  const length = Math.floor((last - first) / step) + 1;
  if (!(length <= LONGEST_SEQUENCE)) return [[literal(UNKNOWN)]];

  const width = /^0\d/.test(from) || /^0\d/.test(to) ? Math.max(from.length, to.length) : 0;
  const spell = (value: number) => (isLetters ? String.fromCharCode(value) : String(value).padStart(width, "0"));
  return Array.from({ length }, (_, index) => [literal(spell(first + index * step))]);
}
