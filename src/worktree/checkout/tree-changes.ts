import { posix } from "node:path";
import { MODE } from "../../base/tree.ts";
import { listChanges } from "../../base/git/diff.ts";
import { gitFields, type GitTarget } from "../../base/git/run.ts";
import { withoutIndex, type OwnGit } from "./git-dir.ts";
import type { CheckoutRecord } from "./record.ts";

/** The commit of each submodule, by path. */
export async function listGitlinks(git: GitTarget, tree: string): Promise<Record<string, string>> {
  const entries = await gitFields(git, ["ls-tree", "-r", "-d", "-z", tree]);
  return Object.fromEntries(
    entries
      .filter((entry) => entry.startsWith(MODE.submodule))
      .map((entry) => [entry.slice(entry.indexOf("\t") + 1), entry.split(/\s/)[2] ?? ""]),
  );
}

/** What differs between a recycled checkout and the wanted tree. Throws where rewriting those paths is not enough. */
export async function changesSince(
  git: OwnGit,
  held: CheckoutRecord,
  tree: string,
): Promise<{ changed: string[]; gitlinks: Record<string, string> }> {
  const changes =
    held.tree === tree ? [] : await listChanges({ git: withoutIndex(git), from: held.tree, to: tree });
  const gitlinks = { ...held.gitlinks };
  for (const { path, before, after } of changes) {
    if (posix.basename(path).toLowerCase() === ".gitattributes")
      throw new Error("The attributes have changed.");
    if (before?.mode !== MODE.submodule && after?.mode !== MODE.submodule) continue;
    if (!after || after.mode !== before?.mode) throw new Error("The set of submodules has changed.");
    gitlinks[path] = after.oid;
  }
  return { changed: changes.map(({ path }) => path), gitlinks };
}
