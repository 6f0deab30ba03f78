// The files on disk that a command names: by a path, a pattern or a move.

import { basename, dirname, join } from "node:path";
import { canonical, isReadable, visibleEntryAt } from "../platform/files";
import { isWithin } from "../platform/paths";
import type { Discard, FileMove, Place, Risk } from "../shell/risks";
import { CONTENTS } from "../shell/risks";

/** The places that exist now, each by its real path. A pattern that needs no deep search is matched here. */
export function existing({ path, pattern, isGuess, followsLink, matchesDots = false }: Place): Place[] {
  if (isGuess || pattern?.includes("**"))
    return visibleEntryAt(path) ? [{ path: canonical(path), pattern, isGuess }] : [];
  const options = { cwd: path, dot: matchesDots, onlyFiles: false, followSymlinks: true, absolute: true };
  const matches = pattern && isReadable(path) ? [...new Bun.Glob(pattern).scanSync(options)] : [];
  // A shell hands on a pattern that matches nothing.
  const files = [join(path, literally(pattern ?? "")), ...matches];
  const real = (file: string) => (followsLink ? canonical(file) : join(canonical(dirname(file)), basename(file)));
  return files.flatMap((file) => (visibleEntryAt(file) ? { path: real(file), pattern: undefined } : []));
}

/** What a move overwrites. What it moves is at risk too, if the line goes on to discard it in its new place. */
export function discardsOfMove({ from, to, overwrites }: FileMove, later: Risk[]): Discard[] {
  const takes = CONTENTS;
  const isInto = to.pattern === undefined && !to.isGuess && visibleEntryAt(canonical(to.path))?.isDirectory();
  // The line may have yet to make its source.
  const sources = existing(from);
  return (sources.length > 0 ? sources : [from]).flatMap((source): Discard[] => {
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
      ...(isDoomed ? [{ kind: "discard", takes, ...source } as const] : []),
      ...(overwrites ? [{ kind: "discard", takes, onlyFiles: true, ...destination } as const] : []),
    ];
  });
}

export function literally(pattern: string): string {
  return pattern.replace(/\\(.)/g, "$1");
}
