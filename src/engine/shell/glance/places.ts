// The paths that a line may name. Unlike its effect, these are wanted for any syntax, so this reads loosely.

import { isAbsolute, resolve } from "node:path";
import { fromGitBash, isWithin } from "../../platform/paths";
import type { Dialect } from "../operations";
import { isAmong, SOME_TEXT } from "./words";

interface Context {
  cwd: string;
  env: Readonly<Record<string, string | undefined>>;
  dialect: Dialect;
}

const MAX_PLACES = 300;
const MAX_FOLDERS = 48;
/** Up to this many folders, each `cd` is tried from all of them. */
const FEW_FOLDERS = 12;
const MAX_PATH = 4096;
const MAX_END = 1 << 17;
const MAX_NESTING = 3;
/** How much text variables and braces may add. */
const MAX_EXPANDED = 1 << 18;

// A quote ends with its line, so that an apostrophe in a comment or a here-document hides nothing below it.
const BASH_PIECE = /'([^'\n]*)'|"((?:[^"\\\n]|\\.){0,4096})"|\\(.)|[^\s'"\\;&|<>()`]+|[;&|\n)]/g;
const POWERSHELL_PIECE = /'([^'\n]*)'|"([^"\n]*)"|`(.)|[^\s'";&|<>()`]+|[;&|\n)]/g;
const WORKING_FOLDER = /\$\((?:pwd|get-location|git rev-parse --show-toplevel)\)|`pwd`|\$pwd\b|\$\{pwd\}/gi;
const VARIABLE = /\$(?:env:)?(\w+)|\$\{(?:env:)?(\w+)(?::?[-=]([^${}]*))?\}/gi;
const ENTERS = "cd pushd chdir sl set-location push-location --chdir --cwd --directory --prefix -workingdirectory";

/** Absolute paths that the line may name or enter. It may give too many; those that leave `cwd` come first. */
export function placesInLine(command: string, context: Context): string[] {
  const cwd = resolve(context.cwd);
  const names = new Names(cwd, context);
  // The middle of so long a line is a file's content.
  const ends = command.length > 2 * MAX_END ? `${command.slice(0, MAX_END)}\n${command.slice(-MAX_END)}` : command;
  const text = ends.replace(WORKING_FOLDER, ".");
  names.read(
    context.dialect === "bash" ? text.replace(/\\\r?\n/g, "") : text.replace(/\$(\S{1,80}) += */g, "$$$1="),
    0,
  );

  const outside = new Set<string>();
  const inside = new Set<string>();
  const add = (place: string) => (isWithin(cwd, place) ? inside : outside).add(place);
  for (const folder of names.folders) if (folder !== cwd) add(folder);

  const paths = [...names.paths];
  for (const path of [...paths.filter(mayClimb), ...paths.filter((path) => !mayClimb(path))]) {
    if (outside.size >= MAX_PLACES) break;
    for (const folder of names.folders) {
      const staysInside = !mayClimb(path) && !outside.has(folder);
      if (!staysInside || inside.size < MAX_PLACES) add(resolve(folder, path));
    }
  }
  return [...outside, ...inside].slice(0, MAX_PLACES);
}

function mayClimb(path: string): boolean {
  return isAbsolute(path) || path.includes("..");
}

class Names {
  readonly paths = new Set<string>();
  readonly folders: Set<string>;
  private latestFolder: string;
  private readonly assigned = new Map<string, string>();
  private room = MAX_EXPANDED;

  constructor(
    private readonly cwd: string,
    private readonly context: Context,
  ) {
    this.folders = new Set([cwd]);
    this.latestFolder = cwd;
  }

  read(text: string, nesting: number): void {
    let awaitsFolder = false;
    for (const source of this.words(text)) {
      if (source === undefined) {
        if (awaitsFolder && nesting === 0) this.enter("~");
        awaitsFolder = false;
        continue;
      }
      // A quoted word may be a line or a program of its own.
      if (nesting < MAX_NESTING && /[\s'";&|<>(]/.test(source)) this.read(source, nesting + 1);
      const word = this.expand(source);
      this.assign(source);
      this.name(word);

      const attached = /^(?:-C|--(?:chdir|cwd|directory|prefix)=)(.+)/.exec(word)?.[1];
      if (attached) this.enter(attached);
      if (awaitsFolder && !/^-./.test(word)) {
        this.enter(word === "-" ? this.expand("$OLDPWD") : word);
        awaitsFolder = false;
      }
      awaitsFolder ||= word === "-C" || isAmong(word.toLowerCase(), ENTERS);
    }
  }

  /** The words without their quotes, and undefined after each command. */
  private *words(text: string): Generator<string | undefined> {
    const isBash = this.context.dialect === "bash";
    let word = "";
    let end = 0;
    for (const match of text.matchAll(isBash ? BASH_PIECE : POWERSHELL_PIECE)) {
      const [piece, single, double, escaped] = match;
      const endsCommand = /^[;&|\n)]/.test(piece);
      if (word && (endsCommand || match.index !== end)) {
        yield word;
        word = "";
      }
      if (endsCommand) yield undefined;
      else word += single ?? (isBash ? double?.replace(/\\([$`"\\])/g, "$1") : double) ?? escaped ?? piece;
      end = match.index + piece.length;
    }
    if (word) yield word;
    yield undefined;
  }

  private assign(source: string): void {
    const [, name, value = ""] = /^(?:\$(?:env:)?)?(\w+)=(.*)/i.exec(source) ?? [];
    if (name) this.assigned.set(this.keyOf(name), this.withHome(this.expand(value)));
  }

  private expand(word: string): string {
    return word.replace(VARIABLE, (_, plain?: string, braced?: string, fallback?: string) => {
      const value = this.lookUp(plain ?? braced ?? "") || fallback;
      return value !== undefined && this.spend(value.length) ? value : SOME_TEXT;
    });
  }

  private lookUp(name: string): string | undefined {
    const { env } = this.context;
    const key = this.keyOf(name);
    const inherited = [name, key].find((spelling) => Object.hasOwn(env, spelling));
    return this.assigned.get(key) ?? (inherited && env[inherited]) ?? (key === "HOME" ? env.USERPROFILE : undefined);
  }

  private keyOf(name: string): string {
    return this.context.dialect === "bash" ? name : name.toUpperCase();
  }

  private withHome(path: string): string {
    return /^~(?:$|[/\\])/.test(path) ? this.expand("$HOME") + path.slice(1) : path;
  }

  private spend(length: number): boolean {
    this.room -= length;
    return this.room >= 0;
  }

  /** Notes the word, and each part of it that could be a path. */
  private name(word: string): void {
    const parts = new Set([word, word.slice(word.indexOf("=") + 1), word.replace(/^-[A-Za-z]+:?(?=[./~])/, "")]);
    for (const part of word.split(/[\s=,'"`;|&<>()@]|(?<!\b[A-Za-z]):(?!\/\/)|file:\/\//)) parts.add(part);
    for (const part of word.split(/[[\]{},]/)) parts.add(part);

    const [, before, choices, after] = /^([^{]*)\{([^{}]*)\}(.*)/.exec(word) ?? [];
    for (const choice of choices?.split(",") ?? []) {
      if (this.spend(word.length)) parts.add(`${before}${choice}${after}`);
    }
    for (const part of parts) this.note(part);
  }

  private note(text: string): void {
    const whole = this.pathOf(text);
    const known = knownStart(whole);
    if (!known || known.length > MAX_PATH) return;
    this.paths.add(known);
    // What a pattern matches lies in this folder.
    if (known !== whole) this.paths.add(known.slice(0, known.lastIndexOf("/") + 1) || ".");
    // In `link/..`, the link is followed first.
    if (known.indexOf("/..") > 0) this.paths.add(known.slice(0, known.indexOf("/..")));
  }

  private enter(text: string): void {
    const whole = this.pathOf(text);
    // A folder's name may well hold brackets.
    const path = /[*?$]/.test(whole) || whole.includes(SOME_TEXT) ? knownStart(whole) : whole;
    if (!path || path.length > MAX_PATH || this.folders.size >= MAX_FOLDERS) return;
    const starts = this.folders.size < FEW_FOLDERS ? [...this.folders] : [this.cwd, this.latestFolder];
    for (const start of starts) this.folders.add(resolve(start, path));
    this.latestFolder = resolve(this.latestFolder, path);
    this.folders.add(this.latestFolder);
  }

  private pathOf(text: string): string {
    const path = this.withHome(text);
    return this.context.dialect === "bash" ? fromGitBash(path) : path.replaceAll("\\", "/");
  }
}

/** The path up to its first pattern, unknown part or control character. */
function knownStart(path: string): string {
  const end = path.search(/[*?[{$`]|[^ -\uffff]/);
  return end < 0 ? path : path.slice(0, end);
}
