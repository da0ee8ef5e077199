import { useMemo } from "preact/hooks";
import { readDraft, useDraft } from "../drafts.ts";

/** What is unticked of a file: all of it, or some hunks by their index. */
export type UntickedParts = "all" | number[];

/** By path. A file that is wholly kept has no entry. */
export type Selection = ReadonlyMap<string, UntickedParts>;

export function isHunkKept(leftOut: UntickedParts | undefined, index: number): boolean {
  return leftOut !== "all" && !leftOut?.includes(index);
}

export function toggleHunk(
  leftOut: UntickedParts | undefined,
  index: number,
  count: number,
): UntickedParts | undefined {
  const hunks = [...Array(count).keys()].filter((hunk) => isHunkKept(leftOut, hunk) === (hunk === index));
  return hunks.length === count ? "all" : hunks.length > 0 ? hunks : undefined;
}

export function withFile(selection: Selection, path: string, leftOut: UntickedParts | undefined): Selection {
  const changed = new Map(selection);
  if (leftOut) changed.set(path, leftOut);
  else changed.delete(path);
  return changed;
}

const UNTICKED = "unticked";

const selectionIn = (draft: string): Selection =>
  new Map(JSON.parse(draft || "[]") as [string, UntickedParts][]);

/** What is unticked of a task is a draft, like typed text. */
export function useSelection(id: string): [Selection, (change: (selection: Selection) => Selection) => void] {
  const [draft, setDraft] = useDraft(id, UNTICKED);
  function select(change: (selection: Selection) => Selection): void {
    const changed = change(selectionIn(readDraft(id, UNTICKED)));
    setDraft(changed.size > 0 ? JSON.stringify([...changed]) : "");
  }
  return [useMemo(() => selectionIn(draft), [draft]), select];
}
