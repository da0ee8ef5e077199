import { omittedFrom } from "../log-position.ts";
import { clip, plural } from "../text.ts";

const CONTEXT_LINES = 2;
const LONGEST_SHOWN_LINE = 500;

interface LogMatches {
  /** As grep prints it: `12:` before a line that matches, `11-` before its context, and `--` between groups. */
  text: string;
  /** The number of lines that match. */
  matches: number;
}

/** The lines of a log that hold `query` as literal text, in any case. A long line is cut around the match. */
export function searchLog(log: string, query: string): LogMatches {
  const wanted = query.trim().toLowerCase();
  const lines = log.replace(/\n$/, "").split("\n");
  const columns = lines.map((line) => line.toLowerCase().indexOf(wanted));
  const shown: string[] = [];
  let previous: number | undefined;
  for (const [index, line] of lines.entries()) {
    const nearby = columns.slice(Math.max(0, index - CONTEXT_LINES), index + CONTEXT_LINES + 1);
    if (!nearby.some((column) => column >= 0)) continue;
    if (previous !== undefined && previous < index - 1) shown.push("--\n");
    const column = columns[index] ?? -1;
    shown.push(`${index + 1}${column < 0 ? "-" : ":"}${clip(line, LONGEST_SHOWN_LINE, column)}\n`);
    previous = index;
  }
  const omitted = omittedFrom(log);
  if (omitted > 0)
    shown.push(`[The log's middle, ${plural(omitted, "character")}, was not kept and so not searched.]\n`);
  return { text: shown.join(""), matches: columns.filter((column) => column >= 0).length };
}
