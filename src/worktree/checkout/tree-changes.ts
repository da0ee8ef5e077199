import { posix } from "node:path";
import { MODE } from "../../base/tree.ts";
import { diffCommit } from "../../base/git/diff-commit.ts";
import { treeish } from "../../base/git/private-store.ts";
import { gitFields, runGit, type GitTarget } from "../../base/git/run.ts";
import { readerOf, withoutIndex, type OwnGit } from "./git-dir.ts";
import type { CheckoutRecord } from "./record.ts";
import { fromRaw, type RawPath } from "./staging.ts";

/** The commit of each submodule, by path. */
export async function listGitlinks(git: GitTarget, tree: string): Promise<Record<string, string>> {
  const entries = await gitFields(git, ["ls-tree", "-r", "-d", "-z", tree]);
  return Object.fromEntries(
    entries
      .filter((entry) => entry.startsWith(MODE.submodule))
      .map((entry) => [entry.slice(entry.indexOf("\t") + 1), entry.split(/\s/)[2] ?? ""]),
  );
}

/** The mode on the side that lacks the path. */
export const ABSENT = "000000";

/** A path's mode in two trees, and its id in the second. */
export interface Difference {
  path: RawPath;
  from: string;
  to: string;
  oid: string;
}

/** Each side is a commit or the empty tree. */
export async function differencesBetween(git: OwnGit, first: string, second: string): Promise<Difference[]> {
  const options = ["-r", "--ignore-submodules=none"];
  const areCommits = git.store && ![first, second].includes(treeish(git.store.repository, null));
  const stdout = areCommits
    ? await diffCommit(readerOf(git), { options, commit: second, against: first })
    : (await runGit(withoutIndex(git), ["diff-tree", "-z", ...options, first, second])).stdout;
  const records = stdout.toString("latin1").matchAll(/:(\d+) (\d+) \w+ (\w+) \w\0([^\0]*)\0/g);
  return Array.from(records, ([, from = "", to = "", oid = "", path = ""]) => ({ path, from, to, oid }));
}

/** What a recycled checkout must rewrite. Throws where rewriting those paths is not enough. */
export function changesSince(
  held: CheckoutRecord,
  differences: readonly Difference[],
): { changed: string[]; gitlinks: Record<string, string> } {
  const gitlinks = { ...held.gitlinks };
  for (const { path, from, to, oid } of differences) {
    if (posix.basename(path).toLowerCase() === ".gitattributes")
      throw new Error("The attributes have changed.");
    if (from !== MODE.submodule && to !== MODE.submodule) continue;
    if (from !== to) throw new Error("The set of submodules has changed.");
    gitlinks[fromRaw(path)] = oid;
  }
  return { changed: differences.map(({ path }) => fromRaw(path)), gitlinks };
}
