import type { LineComparison } from "./comparison.ts";
import { PATCH_FILE, PROSE_FILE } from "./file-kinds.ts";

// The syntax of a patch or a merge that became part of a file, because it was sent as the file's text.

const BLOCK_MARKER = /^(?:(?:<{5,9}|-{5,9}) SEARCH|(?:>{5,9}|\+{5,9}) REPLACE)>?\s*$/;
const CONFLICT_MARKER = /^(?:<{7}|>{7})(?: |$)/;
const DIFF_HEADER = /^(?:diff --git |@@(?: -\d| @@|\s*$)|\*\*\* (?:Begin Patch|(?:Add|Update) File:))/;

export function markers(file: LineComparison, at: number, path: string): string | undefined {
  const marker = [BLOCK_MARKER, CONFLICT_MARKER].find((pattern) => pattern.test(file.line(at)));
  if (!marker || file.had(marker) || isExample(file, at, path)) return undefined;
  return marker === BLOCK_MARKER
    ? "is the marker of a SEARCH/REPLACE block, which became part of the file."
    : "is a conflict marker.";
}

/** A diff inside a program is a string, such as a test's input, unless it starts the file or quotes the file's old lines. */
export function diff(file: LineComparison, at: number, path: string): string | undefined {
  const [line, next] = [file.line(at), file.line(at + 1)];
  const isHeader = DIFF_HEADER.test(line) || (line.startsWith("--- ") && next.startsWith("+++ "));
  const isDiff =
    (isHeader && (at === file.first || file.around(at).removed > 0)) ||
    (isSignedOldLine(file, at, "-") && next.startsWith("+")) ||
    (isSignedOldLine(file, at, "+") && isSignedOldLine(file, at + 1, "+")) ||
    (at === file.first && at < file.last && file.next(/^[^+]/, at) === undefined && /^\+[^\d+ -]/.test(line));
  if (!isDiff || (at !== file.first && file.had(DIFF_HEADER)) || isExample(file, at, path)) return undefined;
  return "starts a diff, which became part of the file instead of being applied to it.";
}

function isSignedOldLine(file: LineComparison, at: number, sign: string): boolean {
  const line = file.line(at);
  return line.startsWith(sign) && line.trim().length > 3 && file.removes(line.slice(1));
}

/** A document may show a patch in a code block, unless that block is the whole document. */
function isExample(file: LineComparison, at: number, path: string): boolean {
  if (PATCH_FILE.test(path)) return true;
  const opening = PROSE_FILE.test(path) ? file.openingFence(at) : undefined;
  return opening !== undefined && opening !== file.first;
}
