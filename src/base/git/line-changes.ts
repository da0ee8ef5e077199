import { LRUCache } from "lru-cache";
import { splitPatch } from "../diff-sections.ts";
import { diffTrees } from "./diff.ts";
import type { GitTarget } from "./run.ts";

/** `removed` lines from line `from` on were replaced by `added` lines from line `to` on. Either count may be 0. */
export interface LineChange {
  from: number;
  removed: number;
  to: number;
  added: number;
}

const HUNK_HEADER = /(?<=\n)@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/g;

/** The ranges of the hunks in one file's part of git's own diff, context included. */
export function hunksOf(patch: string): LineChange[] {
  return [...patch.matchAll(HUNK_HEADER)].map(([, from, removed = "1", to, added = "1"]) => ({
    // Git numbers an empty range by the line before it.
    from: Number(from) + Number(removed === "0"),
    removed: Number(removed),
    to: Number(to) + Number(added === "0"),
    added: Number(added),
  }));
}

/** Two trees never change, and the review page asks about the same ones every second. */
const known = new LRUCache<string, Map<string, LineChange[]>>({ max: 200 });

/** The lines in which each of these files differs between two trees. */
export async function changedLines(
  git: GitTarget,
  from: string,
  to: string,
  paths: readonly string[],
): Promise<Map<string, LineChange[]>> {
  if (paths.length === 0) return new Map();
  const key = JSON.stringify([from, to, paths]);
  const remembered = known.get(key);
  if (remembered) return remembered;
  const { changes, patch } = await diffTrees(git, from, to, ["--unified=0", "--", ...paths]);
  const patches = splitPatch(patch.toString("latin1"));
  const found = new Map(changes.map(({ path }, index) => [path, hunksOf(patches[index] ?? "")]));
  known.set(key, found);
  return found;
}
