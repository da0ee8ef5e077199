import { MAX_PATCH_BYTES } from "../../base/limits.ts";
import { MODE, type Change, type TreeEntry } from "../../base/tree.ts";
import { openBlobs } from "../../base/git/blobs.ts";
import { countChanges, listChanges } from "../../base/git/diff.ts";
import type { PrivateStore } from "../../base/git/private-store.ts";
import { runGit } from "../../base/git/run.ts";
import { limitSize } from "../../patch/limits.ts";

/**
 * Holds the work of a command or an agent to the size of a patch. Sizes settle most cases, so no large file is read
 * into memory for it. A file that only moves is no new text, and a binary one is the policy's to refuse.
 */
export async function limitNewText(store: PrivateStore, from: string, to: string): Promise<void> {
  using blobs = openBlobs(store, -1);
  const sizeOf = async (entry: TreeEntry | undefined): Promise<number> =>
    entry && entry.mode !== MODE.submodule ? ((await blobs.read(entry.oid))?.size ?? 0) : 0;
  async function total(changes: readonly Change[], side: "before" | "after"): Promise<number> {
    let sum = 0;
    for (const change of changes) sum += await sizeOf(change[side]);
    return sum;
  }
  if ((await total(await listChanges({ git: store, from, to }), "after")) <= MAX_PATCH_BYTES) return;

  const texts = (await countChanges(store, from, to)).filter(
    ({ additions, deletions }) => additions + deletions > 0,
  );
  limitSize((await total(texts, "after")) - (await total(texts, "before")));
  const { stdout } = await runGit(store, [
    "diff-tree",
    "-r",
    "--unified=0",
    "--find-renames",
    "--irreversible-delete",
    from,
    to,
  ]);
  limitSize(stdout.length);
}
