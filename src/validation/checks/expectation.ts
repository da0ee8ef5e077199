import type { LineChange } from "../../base/git/line-changes.ts";
import { clip } from "../../base/text.ts";
import { touchesTests, type ChangedFile } from "./change.ts";

/** One edit to the tests' side of a tree. */
export interface TestEdit {
  path: string;
  hunk: LineChange;
  was: string[];
  now: string[];
}

const MAX_EDITS = 500;
const NEAR_LINES = 15;
const SHOWN_CHARS = 120;

export function testEdits(files: readonly ChangedFile[]): TestEdit[] {
  return files
    .filter((file) => touchesTests(file) && file.before)
    .flatMap(({ path, old, now, hunks }) => {
      const [before, after] = [old.split("\n"), now.split("\n")];
      return hunks.map((hunk) => ({
        path,
        hunk,
        was: before.slice(hunk.from - 1, hunk.from - 1 + hunk.removed),
        now: after.slice(hunk.to - 1, hunk.to - 1 + hunk.added),
      }));
    })
    .slice(0, MAX_EDITS);
}

function wordsOf(text: string): Set<string> {
  return new Set(text.match(/[\p{L}\p{N}_]+/gu));
}

/** Which of an edit's new lines stands for this old one: the most alike. It is -1 if none has half of its words. */
function counterpart({ was, now }: TestEdit, offset: number): number {
  if (was.length === now.length || was.length === 0) return offset;
  const words = [...wordsOf(was[offset] ?? "")];
  const shares = now
    .map(wordsOf)
    .map((others) => words.filter((word) => others.has(word)).length / words.length);
  const most = shares.reduce((a, b) => Math.max(a, b), 0.5);
  return shares.indexOf(most);
}

/** A line of the old version of a test's file. */
export interface OldPlace {
  path?: string;
  line?: number;
}

/**
 * The old and the new line of the edit that best explains an old test's failure: the one at the failing assertion, or
 * else one that is near it or that drops a value which the failure names, as in a table of cases or a snapshot.
 */
export function changedExpectation(
  edits: readonly TestEdit[],
  { path, line }: OldPlace,
  failure: string,
): { path: string; line: number; text: string } | undefined {
  const named = wordsOf(failure);
  const candidates = edits.flatMap((edit) => {
    const kept = wordsOf(edit.now.join("\n"));
    return (edit.was.length > 0 ? edit.was : [""]).map((was, offset) => {
      const distance = edit.path === path && line ? Math.abs(edit.hunk.from + offset - line) : Infinity;
      const dropped = [...wordsOf(was)].filter((word) => named.has(word) && !kept.has(word)).length;
      // Among the rows of a table, the failing one shares most words with the failure.
      const shared = [...wordsOf(was)].filter((word) => named.has(word)).length / 100;
      const nearness = distance === 0 && was !== "" ? 100 : Math.max(0, NEAR_LINES - distance);
      return { edit, offset, score: nearness + 10 * dropped + Number(edits.length === 1) + shared };
    });
  });
  const best = candidates.reduce<(typeof candidates)[number] | undefined>(
    (leader, each) => (each.score > (leader?.score ?? 0.99) ? each : leader),
    undefined,
  );
  if (!best) return undefined;
  const { edit, offset } = best;
  const was = edit.was[offset]?.trim();
  const newOffset = counterpart(edit, offset);
  const now = edit.now[newOffset]?.trim() || undefined;
  const focus = Array.from(was ?? "").findIndex((character, index) => character !== now?.[index]);
  const show = (text: string): string => clip(text, SHOWN_CHARS, focus);
  const text = [
    was && `was: ${show(was)}`,
    now === undefined ? "now: removed" : `${was ? "now" : "added"}: ${show(now)}`,
  ];
  return {
    path: edit.path,
    line: Math.max(1, edit.hunk.to + Math.max(0, newOffset)),
    text: text.filter(Boolean).join(" · "),
  };
}
