import { openObjects } from "../../base/git/objects.ts";
import { writeStoreCommit, type StoreCommit } from "../../base/git/store-commit.ts";
import { MODE, type FileContent } from "../../base/tree.ts";
import type { TreeChange } from "./change.ts";
import { isOfTests } from "./roles.ts";

type Version = "old" | "new";

export interface Mixture {
  code: Version;
  tests: Version;
  /** Test files to leave out, which narrows a run whatever starts it. */
  without?: readonly string[];
}

/** A commit with the code of one version and the tests, fixtures, snapshots and runner's settings of the other. */
export async function mixTree(
  change: TreeChange,
  { code, tests, without = [] }: Mixture,
): Promise<StoreCommit> {
  const { store, start, commit } = change;
  using objects = openObjects(store);
  const files: FileContent[] = [];
  const removed = [...without];
  for (const { path, before, after, role, old, now, split } of code === tests ? [] : change.files) {
    const entry = tests === "old" ? before : after;
    if (split) {
      const text = tests === "old" ? split.splice(now, old) : split.splice(old, now);
      files.push({ path, mode: entry?.mode ?? MODE.file, content: Buffer.from(text) });
    } else if (isOfTests(role) || (role === "dependencies" && tests === "new")) {
      if (!entry) removed.push(path);
      else if (entry.mode !== MODE.submodule)
        files.push({ path, mode: entry.mode, content: await objects.blob(entry.oid) });
    }
  }
  return writeStoreCommit(store, null, code === "old" ? start : commit, { files, removed });
}
