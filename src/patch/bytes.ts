import { clip } from "../base/text.ts";
import { spellBytes } from "../base/utf8.ts";

/** One character per byte, so that string operations keep text of any encoding intact. */
export type Bytes = string;

export const BOM: Bytes = "\xEF\xBB\xBF";

export function bytesOf(source: Buffer | string): Bytes {
  return (typeof source === "string" ? Buffer.from(source) : source).toString("latin1");
}

export function bufferOf(bytes: Bytes): Buffer {
  return Buffer.from(bytes, "latin1");
}

/** For names and messages only: bytes that are not UTF-8 become U+FFFD. */
export function textOf(bytes: Bytes): string {
  return bufferOf(bytes).toString();
}

/** Each line keeps its ending, so joining them gives the same bytes. */
export function splitLines(bytes: Bytes): Bytes[] {
  return bytes.match(/[^\n]*\n|[^\n]+/g) ?? [];
}

/** The number of the line that holds an offset, counted from 1. */
export function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split("\n").length;
}

export function endingOf(line: Bytes): string {
  if (!line.endsWith("\n")) return "";
  return line.endsWith("\r\n") ? "\r\n" : "\n";
}

export function withoutEnding(line: Bytes): Bytes {
  return line.slice(0, line.length - endingOf(line).length);
}

export function withEndings(bytes: Bytes, ending: string): Bytes {
  return bytes.replace(/\r?\n/g, ending);
}

/** The ending that every line has. Undefined if they differ, or there is none. */
export function commonEnding(bytes: Bytes): string | undefined {
  const [crlf, lf] = [bytes.includes("\r\n"), /(?<!\r)\n/.test(bytes)];
  if (crlf === lf) return undefined;
  return crlf ? "\r\n" : "\n";
}

export function withoutBom(bytes: Bytes): Bytes {
  return bytes.startsWith(BOM) ? bytes.slice(BOM.length) : bytes;
}

/** `String.trim` would also take byte A0, which ends many UTF-8 characters. */
export function trim(bytes: Bytes): Bytes {
  return /[^ \t\r\n](?:.*[^ \t\r\n])?/s.exec(bytes)?.[0] ?? "";
}

export const EXCERPT_CHARS = 240;

/** A line of the patch as a message shows it, around a column. A file's line goes through `withQuotes` instead. */
export function excerpt(line: Bytes, column = 0): string {
  // No character has more than four bytes.
  const shown = withoutEnding(line).slice(0, 4 * (column + EXCERPT_CHARS + 1));
  return clip(spellBytes(bufferOf(shown)), EXCERPT_CHARS, column);
}
