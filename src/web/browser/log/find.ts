import { findInLog } from "../../../operations/view/failures.ts";
import type { Failure } from "../../../base/schemas/failure.ts";
import { escapeRegExp } from "../../../base/text.ts";
import type { Stretch } from "./pane.ts";

export const MAX_MATCHES = 2000;

/** Where the query occurs as plain text, in any case. */
export function findMatches(text: string, query: string): Stretch[] {
  const matches: Stretch[] = [];
  if (query === "") return matches;
  const pattern = new RegExp(escapeRegExp(query), "gi");
  for (const { index, 0: found } of text.matchAll(pattern)) {
    if (matches.push({ start: index, end: index + found.length }) === MAX_MATCHES) break;
  }
  return matches;
}

/** The lines that tell of each failure. With `step`, only that step's last run is looked at. */
export function findFailures(
  text: string,
  failures: readonly Failure[],
  step?: string,
): (Stretch | undefined)[] {
  if (failures.length === 0) return [];
  const lines = text.split("\n");
  const from = step === undefined ? 0 : lines.findLastIndex((line) => line.startsWith(`==> ${step}: `)) + 1;
  const starts = [0];
  for (const line of lines) starts.push((starts.at(-1) ?? 0) + line.length + 1);
  return findInLog(failures, lines, from).map(
    (span) => span && { start: starts[span.first] ?? 0, end: (starts[span.last + 1] ?? 1) - 1 },
  );
}
