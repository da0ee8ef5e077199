/** At most `length` characters around the position `focus`, with each cut marked. */
export function clip(text: string, length: number, focus = 0): string {
  if (text.length <= length) return text;
  const start = Math.max(0, Math.min(focus - Math.floor(length / 3), text.length - length));
  const end = start + length;
  return `${start > 0 ? "…" : ""}${text.slice(start, end).toWellFormed()}${end < text.length ? "…" : ""}`;
}

export function shortId(id: string): string {
  return id.slice(0, 8);
}

export function plural(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

export function seconds(milliseconds: number): string {
  return `${(milliseconds / 1000).toFixed(1)} s`;
}

export function countLineEnds(text: string): number {
  let count = 0;
  for (let at = text.indexOf("\n"); at >= 0; at = text.indexOf("\n", at + 1)) count++;
  return count;
}

/** The number of the line that holds each offset, counted from 1. The offsets must be in rising order. */
export function lineNumbers(text: string, offsets: readonly number[]): number[] {
  let [line, lineEnd] = [1, text.indexOf("\n")];
  return offsets.map((at) => {
    for (; lineEnd >= 0 && lineEnd < at; line++) lineEnd = text.indexOf("\n", lineEnd + 1);
    return line;
  });
}

/** The source of a regular expression that matches just this text. */
export function escapeRegExp(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}
