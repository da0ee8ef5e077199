// A long log keeps its head and its tail, so its later text moves as it grows. A position counts the characters that
// were ever logged, cut ones included, and so stays right.

const CUT_MARK = /\n\[\.{3} (\d+) characters omitted \.{3}\]\n/;

/** Only a log of about this size has been cut, so a program that prints the mark itself is not believed. */
const CUT_AT_LEAST = 250_000;

function findCut(log: string): { start: number; end: number; omitted: number } {
  const mark = CUT_MARK.exec(log.slice(CUT_AT_LEAST));
  const start = mark ? CUT_AT_LEAST + mark.index : log.length;
  return { start, end: start + (mark?.[0].length ?? 0), omitted: Number(mark?.[1] ?? 0) };
}

/** How many characters were cut from the log's middle. */
export function omittedFrom(log: string): number {
  return findCut(log).omitted;
}

/** Where a position lies in the log's text. One that has been cut lies at the mark, and one past the end at the end. */
export function indexOfPosition(log: string, position: number): number {
  const { start, end, omitted } = findCut(log);
  return position < start + omitted
    ? Math.min(position, start)
    : Math.min(position - start - omitted + end, log.length);
}

export function positionOfIndex(log: string, index: number): number {
  const { start, end, omitted } = findCut(log);
  return index <= start ? index : start + omitted + Math.max(0, index - end);
}

/** What the log has gained since a position, and the position of its end. */
export function logSince(log: string, position: number): { text: string; end: number } {
  return { text: log.slice(indexOfPosition(log, position)), end: positionOfIndex(log, log.length) };
}
