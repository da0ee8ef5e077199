import type { DiffHunk, Line } from "./hunks.ts";

/** Lines of a file's new version, counted from 1, with both ends. */
export interface FileSpan {
  from: number;
  to: number;
}

/** Unchanged lines that the diff leaves out. */
export interface Gap extends FileSpan {
  /** How much higher their numbers are in the old version. */
  shift: number;
}

/** Git gives a hunk this many lines of context, unless the file ends first. */
const CONTEXT_LINES = 3;

/** The gap before each hunk and the one after the last, which is endless while `lineCount` is unknown. Any may be empty. */
export function gapsOf(hunks: readonly DiffHunk[], lineCount = Infinity): Gap[] {
  const gaps: Gap[] = [];
  let [before, after] = [0, 0];
  for (const { lines } of hunks) {
    const start = lines.find((line) => line.after !== undefined)?.after ?? 0;
    gaps.push({ from: after + 1, to: start - 1, shift: before - after });
    for (const line of lines) [before, after] = [line.before ?? before, line.after ?? after];
  }
  const ending = hunks.at(-1)?.lines.slice(-CONTEXT_LINES) ?? [];
  const mayGoOn =
    ending.length > 0 && ending.every(({ kind, unterminated }) => kind === "normal" && !unterminated);
  return [...gaps, { from: after + 1, to: mayGoOn ? lineCount : after, shift: before - after }];
}

/** A gap cut into the stretches that `revealed` covers and those that stay hidden, in order. */
export function splitGap(
  { from, to }: FileSpan,
  revealed: readonly FileSpan[],
): (FileSpan & { shown: boolean })[] {
  const parts: (FileSpan & { shown: boolean })[] = [];
  let next = from;
  for (const span of revealed.toSorted((a, b) => a.from - b.from)) {
    const [start, end] = [Math.max(span.from, next), Math.min(span.to, to)];
    if (start > end) continue;
    if (start > next) parts.push({ from: next, to: start - 1, shown: false });
    const last = parts.at(-1);
    if (last?.shown) last.to = end;
    else parts.push({ from: start, to: end, shown: true });
    next = end + 1;
  }
  return next <= to && next !== Infinity ? [...parts, { from: next, to, shown: false }] : parts;
}

/** A file's lines, with no CR where the diff shows none. */
export function splitFileLines(text: string, crlf: boolean): string[] {
  const lines = text.split(crlf ? /\r?\n/ : "\n");
  return lines.at(-1) === "" ? lines.slice(0, -1) : lines;
}

export function contextLines(texts: readonly string[], { from, to, shift }: Gap): Line[] {
  return texts
    .slice(from - 1, to)
    .map((text, index) => ({ kind: "normal", text, before: from + index + shift, after: from + index }));
}
