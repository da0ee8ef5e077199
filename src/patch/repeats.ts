import { buildsOn, type Block, type Section } from "./model.ts";
import type { PatchReport } from "./report.ts";

export type Part = Section | Block;

/**
 * Drops the parts of one file that merely repeat: a copy of the previous part, or a second copy of the whole sequence.
 * Any other repeat may be intended, for example after a part that undoes the first.
 */
export function withoutRepeats<T extends Part>(parts: readonly T[], report: PatchReport): T[] {
  if (parts.length < 2 || parts.some((part, index) => buildsOn(part, parts[index - 1]))) return [...parts];
  const distinct = parts
    .map((part) => ({ part, key: contentOf(part) }))
    .filter(({ key }, index, all) => key !== all[index - 1]?.key);
  const period = distinct.findIndex(({ key }, index) => index > 0 && key === distinct[0]?.key);
  const repeats =
    period > 0 &&
    distinct.length % period === 0 &&
    distinct.every(({ key }, index) => key === distinct[index % period]?.key);
  const kept = (repeats ? distinct.slice(0, period) : distinct).map(({ part }) => part);
  if (kept.length < parts.length) report.repair("shown_twice", parts[0]?.path);
  return kept;
}

/** Equal for two parts that ask for the same change. */
export function contentOf(part: Part): string {
  if (!("hunks" in part)) return JSON.stringify([part.old, part.replacement]);
  const hunks = part.hunks.map(({ stated, scopes, lines }) => [
    stated?.before.start,
    scopes,
    // Blank lines after a hunk are as likely the gap before the next paragraph.
    lines.slice(0, lines.findLastIndex((line) => line !== " \n") + 1),
  ]);
  return JSON.stringify([part.creates, hunks]);
}
