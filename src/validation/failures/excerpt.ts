import { clip, plural } from "../../base/text.ts";
import type { SpannedFailure } from "./parser.ts";
import { findPrints } from "./prints.ts";
import { StreamParser } from "./stream-parser.ts";

const MAX_EXCERPT_CHARS = 8000;

const LONGEST_SHOWN_LINE = 400;
/** Room for one mark of a cut. */
const MARK_CHARS = 40;
/** The shares of the room that are used up after each choice. What is left after the last is the tail's. */
const SHARE = { failures: 0.55, prints: 0.85, printsAlone: 0.4 };
const LINES_OF_FAILURE = 25;
const FOREIGN_FRAME = /^\s.*(?:[( ]node:\w|node_modules[/\\]|\/rustc\/|\bat (?:org\.junit|java\.base))/;

/**
 * At most `limit` characters of a program's plain output, in its order and with each cut marked: the failures,
 * short prints among the routine lines, and the end. Output in no known format gets mostly its end.
 */
export function excerptOutput(output: string, limit = MAX_EXCERPT_CHARS): string {
  if (output.length <= limit) return output;
  const lines = output.split("\n").map((line) => clip(line, LONGEST_SHOWN_LINE));
  const parser = new StreamParser();
  for (const line of lines) parser.add(line);
  const failures = parser.end().map((failure) => linesOf(failure, lines));

  const chosen = new Set<number>();
  let used = MARK_CHARS;
  const choose = (passages: readonly number[][], share: number): void => {
    for (const number of passages.flat()) {
      if (chosen.has(number)) continue;
      const cost = (lines[number]?.length ?? 0) + 1 + (chosen.has(number - 1) ? 0 : MARK_CHARS);
      if (used + cost > limit * share) return;
      chosen.add(number);
      used += cost;
    }
  };
  choose(
    failures.map((numbers) => numbers.slice(0, LINES_OF_FAILURE)),
    SHARE.failures,
  );
  choose(findPrints(lines), failures.length > 0 ? SHARE.prints : SHARE.printsAlone);
  choose(failures, SHARE.prints);

  // Once the failures are shown, the end is wanted only for the totals.
  const room = failures.length > 0 && chosen.size > 0 ? limit * (1 - SHARE.prints) : limit - used;
  const tail = tailOf(output, Math.floor(room));
  const tailStart = lines.length - tail.split("\n").length;
  const shown = [...chosen].filter((number) => number < tailStart).toSorted((a, b) => a - b);
  const text = [...shown, tailStart].map((number, index) => {
    const skipped = number - (shown[index - 1] ?? -1) - 1;
    const cut =
      skipped === 1 && lines[number - 1] === "" ? "" : `[... ${plural(skipped, "line")} omitted ...]`;
    const mark = skipped > 0 ? `${cut}\n` : "";
    return mark + (number === tailStart ? tail : lines[number]);
  });
  return text.join("\n").slice(0, limit);
}

/** The heading first, then from where the message starts, since a long traceback may come before it. */
function linesOf({ first, last, message }: SpannedFailure, lines: readonly string[]): number[] {
  const body = lines
    .slice(first + 1, last + 1)
    .flatMap((line, index) => (FOREIGN_FRAME.test(line) ? [] : first + 1 + index));
  const opening = message.find((line) => line.trim() !== "")?.trim() ?? "";
  const messageAt = body.findIndex((number) => lines[number]?.includes(opening));
  const start = Math.max(0, messageAt - 3);
  return [first, ...body.slice(start), ...body.slice(0, start)];
}

/** Whole lines, unless that would waste more than half of the room. */
function tailOf(output: string, room: number): string {
  const end = output.slice(output.length - Math.max(0, room - 1));
  const lineStart = end.indexOf("\n") + 1;
  return lineStart > 0 && lineStart < room / 2 ? end.slice(lineStart) : `…${end.toWellFormed()}`;
}
