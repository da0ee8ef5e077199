import { PatchgateError } from "../base/errors.ts";
import type { RedactedText } from "../base/secrets/redacted-text.ts";

export interface LineRange {
  start_line?: number;
  end_line?: number;
}

/** The first and last line to show. An end past the file's is the file's, and a start of 0 is 1. */
export function lineRange(path: string, { lineCount }: RedactedText, range: LineRange): [number, number] {
  const first = range.start_line || 1;
  const last = range.end_line && range.end_line > 0 ? range.end_line : Infinity;
  if (first <= Math.max(lineCount, 1) && first <= last) return [first, Math.min(last, lineCount)];
  throw new PatchgateError(
    "INVALID_ARGUMENT",
    `start_line ${first} is past ${first > last ? `end_line ${last}` : `the end of ${path}`}.`,
    `The file has ${lineCount} lines, counted from 1.`,
  );
}
