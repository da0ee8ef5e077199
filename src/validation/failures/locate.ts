import { posix } from "node:path";
import type { Failure } from "../../base/schemas/failure.ts";
import { groupBy } from "../../base/lists.ts";
import type { ParsedFailure } from "./format.ts";

type FileAndLine = Pick<Failure, "path" | "line">;

/** More words than this before a line number are not taken for one path. */
const MAX_WORDS = 6;

/** Gives a failure's first place that is one of `paths`. So frames in dependencies and the runtime are passed over. */
export function locator(paths: readonly string[]): (failure: ParsedFailure) => FileAndLine {
  const byName = groupBy(paths, (path) => posix.basename(path));
  return ({ places, folder = "" }) => {
    for (const { path: printed, ...line } of places.flatMap(mentions)) {
      const path = resolve(printed, folder, byName.get(posix.basename(printed)) ?? []);
      if (path !== undefined) return { path, ...line };
    }
    return {};
  };
}

/** What may be a path before each line number, or else at the end. A path may hold spaces and brackets. */
function mentions(place: string): { path: string; line?: number }[] {
  const text = place.replaceAll("\\", "/");
  const numbers = [...text.matchAll(/(?<=\w):(\d{1,9})\b/g)].slice(0, 3);
  if (numbers.length === 0) return endings(text).map((path) => ({ path }));
  return numbers.flatMap(({ index, 1: line }) =>
    endings(text.slice(0, index)).map((path) => ({ path, line: Number(line) })),
  );
}

/** The longest comes first. */
function endings(text: string): string[] {
  const starts = [...text.matchAll(/(?<=^|[\s(])\S/g)].slice(-MAX_WORDS);
  return starts.map(({ index }) => text.slice(index));
}

/** A tool prints paths from where it ran, which is seldom known. Of two files that fit as well, neither is guessed. */
function resolve(printed: string, folder: string, namesakes: readonly string[]): string | undefined {
  if (posix.isAbsolute(printed) || namesakes.length === 0) return undefined;
  const parts = folder.split("/");
  const exact = [...parts.keys(), parts.length]
    .map((start) => posix.join(...parts.slice(start), printed))
    .find((path) => namesakes.includes(path));
  const ending = `/${posix.normalize(printed).replace(/^(?:\.\.\/)+/, "")}`;
  const fitting = namesakes.filter((path) => `/${path}`.endsWith(ending));
  return exact ?? (fitting.length === 1 ? fitting[0] : undefined);
}
