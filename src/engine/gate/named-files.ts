// The files on disk that a command names: by a path, a pattern, a `find` or a move.

import { basename, dirname, join, resolve } from "node:path";
import type { Reach } from "../history/reach";
import { decodeLossless } from "../platform/file-names";
import { canonical, isReadable, visibleEntryAt } from "../platform/files";
import { isWithin } from "../platform/paths";
import type { Discard, FileMove, FileSearch, Place, Risk } from "../shell/risks";
import { CONTENTS } from "../shell/risks";

const SEARCH_MS = 5000;

export type Aimed = Discard & Pick<Reach, "isMove">;

/** The places that exist now, each by its real path. A pattern that needs no deep search is matched here. */
export function existing({ path, pattern, isGuess, followsLink }: Place): Place[] {
  if (isGuess || pattern?.includes("**"))
    return visibleEntryAt(path) ? [{ path: canonical(path), pattern, isGuess }] : [];
  const options = { cwd: path, dot: true, onlyFiles: false, followSymlinks: true, absolute: true };
  const matches = pattern && isReadable(path) ? [...new Bun.Glob(pattern).scanSync(options)] : [];
  // A shell hands on a pattern that matches nothing.
  const files = [join(path, literally(pattern ?? "")), ...matches];
  const real = (file: string) => (followsLink ? canonical(file) : join(canonical(dirname(file)), basename(file)));
  return files.flatMap((file) => (visibleEntryAt(file) ? { path: real(file), pattern: undefined } : []));
}

/** Only `find` can tell what its tests select. Undefined if it fails to. */
export async function foundBy({ cwd, args }: FileSearch): Promise<string[] | undefined> {
  if (!Bun.which("find") || !visibleEntryAt(cwd)) return undefined;
  const child = Bun.spawn(["find", ...args], {
    cwd,
    stdin: "ignore",
    stderr: "ignore",
    timeout: SEARCH_MS,
    windowsHide: true,
  });
  const paths = decodeLossless(Buffer.from(await child.stdout.bytes()))
    .split("\0")
    .slice(0, -1);
  // It also fails for one folder that it may not read.
  const isUseful = (await child.exited) === 0 || (child.signalCode === null && paths.length > 0);
  return isUseful ? paths.map((path) => resolve(cwd, path)) : undefined;
}

/** What a move overwrites. What it moves is at risk too, if the line goes on to discard it in its new place. */
export function discardsOfMove({ from, to, overwrites }: FileMove, later: Risk[]): Aimed[] {
  const takes = CONTENTS;
  const isInto = to.pattern === undefined && !to.isGuess && visibleEntryAt(canonical(to.path))?.isDirectory();
  // The line may have yet to make its source.
  const sources = existing(from);
  return (sources.length > 0 ? sources : [from]).flatMap((source): Aimed[] => {
    const isVague = source.isGuess || source.pattern !== undefined;
    const destination =
      isInto && !isVague
        ? { path: join(to.path, basename(source.path)) }
        : { ...to, isGuess: to.isGuess || (isInto && isVague) };
    const isDoomed = later.some((risk) => {
      const place = risk.kind === "move" ? risk.to : risk.kind === "discard" ? risk : undefined;
      return place && (isWithin(place.path, destination.path) || isWithin(destination.path, place.path));
    });
    return [
      { kind: "discard", takes, ...source, isMove: !isDoomed },
      ...(overwrites ? [{ kind: "discard", takes, onlyFiles: true, ...destination } as const] : []),
    ];
  });
}

export function literally(pattern: string): string {
  return pattern.replace(/\\(.)/g, "$1");
}
