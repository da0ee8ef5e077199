import type { Failure } from "../../base/schemas/failure.ts";
import type { SpannedFailure } from "./parser.ts";
import { StreamParser } from "./stream-parser.ts";

/** The first and last line that tell of a failure, counted from 0. */
type LineSpan = Pick<SpannedFailure, "first" | "last">;

const LINES_BEFORE = 50;

/**
 * Where each failure is told in a log, from the line `start` on. One that has been cut out of the log has no span.
 * A log holds both output streams and absolute paths, so it does not always parse to the very same failures.
 */
export function findInLog(
  failures: readonly Failure[],
  lines: readonly string[],
  start = 0,
): (LineSpan | undefined)[] {
  const parser = new StreamParser();
  for (const line of lines.slice(start)) parser.add(line);
  const unclaimed = new Set(parser.end());
  return failures.map((failure) => {
    const name = uncut(failure.name);
    const opening = uncut(failure.message.split("\n", 1).join()).trim();
    const namesakes = [...unclaimed].filter((parsed) => parsed.name.includes(name));
    const exact = namesakes.filter((parsed) => parsed.name === name);
    const candidates = exact.length > 0 ? exact : namesakes;
    const found = candidates.find(({ message }) => message.join().includes(opening)) ?? candidates[0];
    if (found) {
      unclaimed.delete(found);
      return withMessage({ first: start + found.first, last: start + found.last }, opening, lines);
    }
    const first = lines.findIndex((line, number) => number >= start && line.includes(name));
    return first < 0 ? undefined : { first, last: first };
  });
}

/** Some failures, such as a crash of Node, are recognized by a line that comes after their message. */
function withMessage({ first, last }: LineSpan, opening: string, lines: readonly string[]): LineSpan {
  const from = Math.max(0, first - LINES_BEFORE);
  const said = lines.slice(from, last + 1).findLastIndex((line) => line.includes(opening));
  return { first: first === last && said >= 0 ? from + said : first, last };
}

function uncut(text: string): string {
  return text.replace(/…$/, "");
}
