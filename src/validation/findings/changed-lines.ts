import parseDiff from "parse-diff";
import { splitPatch } from "../../base/diff-sections.ts";
import type { ProposalFile } from "../../base/db/proposals.ts";

export interface DiffLine {
  type: "add" | "del" | "normal";
  /** In the new file. A removed line has the number of the line that now stands in its place. */
  line: number;
  text: string;
}

export interface AuditedFile extends ProposalFile {
  lines: DiffLine[];
}

/** Git's diff has one section for each of the proposal's files, in order, so no path is read from it. */
export function changedFiles(files: readonly ProposalFile[], diff: string): AuditedFile[] {
  const sections = splitPatch(diff);
  return files.map((file, index) => ({ ...file, lines: linesOf(sections[index] ?? "") }));
}

function linesOf(section: string): DiffLine[] {
  const chunks = parseDiff(section).flatMap((file) => file.chunks);
  return chunks.flatMap(({ newStart, changes }) => {
    let next = Math.max(newStart, 1);
    return changes
      .filter(({ content }) => !content.startsWith("\\"))
      .map(({ type, content }) => ({ type, line: type === "del" ? next : next++, text: content.slice(1) }));
  });
}

/** The `lines` that are left once each has been paired off with an equal one of `others`. */
export function without<T>(lines: readonly T[], others: readonly T[], keyOf: (line: T) => string): T[] {
  const counts = new Map<string, number>();
  for (const key of others.map(keyOf)) counts.set(key, (counts.get(key) ?? 0) + 1);
  return lines.filter((line) => {
    const left = counts.get(keyOf(line)) ?? 0;
    counts.set(keyOf(line), left - 1);
    return left <= 0;
  });
}
