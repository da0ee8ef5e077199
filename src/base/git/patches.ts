import type { Change } from "../tree.ts";
import { PLAIN_DIFF, type TreeComparison } from "./diff.ts";
import { gitRecords } from "./records.ts";

/**
 * The lines of each change's diff, one file at a time. `changes` is what `listChanges` gave: git prints them in
 * that order, so no path is ever parsed out of a header. A file past `maxBytes` counts as binary.
 */
export async function* streamPatches(
  { git, from, to, pathspec = [], signal }: TreeComparison,
  changes: readonly Change[],
  maxBytes: number,
): AsyncGenerator<[Change, string[]]> {
  const config = [`core.bigFileThreshold=${maxBytes}`, "diff.suppressBlankEmpty=false"];
  const args = ["diff-tree", "-r", "--patch", ...PLAIN_DIFF, from, to, ...pathspec];
  let index = 0;
  let lines: string[] = [];
  for await (const line of gitRecords(git, args, { separator: "\n", config, signal })) {
    // A file that became a link is printed as a deletion and an addition, under the same header twice.
    if (line.startsWith("diff --git ") && lines.length > 0 && line !== lines[0]) {
      yield [changes[index++] as Change, lines];
      lines = [];
    }
    lines.push(line);
  }
  if (lines.length > 0) yield [changes[index] as Change, lines];
}
