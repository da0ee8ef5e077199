import { PatchgateError } from "../../base/errors.ts";
import { nameSome } from "../../base/page.ts";
import type { Proposal, ProposalFile } from "../../base/db/proposals.ts";
import { touchUpOf } from "../../base/db/snapshot.ts";
import type { Objects } from "../../base/git/objects.ts";
import type { PrivateStore } from "../../base/git/private-store.ts";
import { writeStoreCommit } from "../../base/git/store-commit.ts";
import { withoutDotSlash } from "../../patch/path-rules.ts";

/** The parent's tree without its changes to these files and folders. A file that it added goes altogether. */
export async function dropPaths(
  store: PrivateStore,
  objects: Objects,
  parent: Proposal | undefined,
  paths: readonly string[],
): Promise<string> {
  if (!parent) {
    const message = "Only the changes of a parent that is not committed can be dropped.";
    throw new PatchgateError("INVALID_ARGUMENT", message, "Name that parent, or drop nothing.");
  }
  const dropped = [...new Set(paths.flatMap((path) => filesAt(parent, path)))];
  const mixed = dropped.filter(({ path }) => touchUpOf(parent.snapshot, path)).map(({ path }) => path);
  if (mixed.length > 0) {
    throw new PatchgateError(
      "INVALID_ARGUMENT",
      `The owner edited the proposal's own lines in ${nameSome(mixed)}, and dropping that would lose their edit.`,
      "Keep it, or edit out the lines that should go.",
    );
  }
  const files = await Promise.all(
    dropped.flatMap(({ path, mode, before }) =>
      before === null ? [] : [objects.blob(before).then((content) => ({ path, mode, content }))],
    ),
  );
  const removed = dropped.filter(({ before }) => before === null).map(({ path }) => path);
  return (await writeStoreCommit(store, null, parent.candidate, { files, removed })).tree;
}

function filesAt({ task_id, files }: Proposal, given: string): ProposalFile[] {
  const prefix = withoutDotSlash(given).replace(/\/?$/, "/");
  const found = files.filter(({ path }) => `${path}/`.startsWith(prefix));
  if (found.length > 0) return found;
  throw new PatchgateError(
    "INVALID_ARGUMENT",
    `Proposal ${task_id} does not change ${JSON.stringify(given.slice(0, 200))}, so that cannot be dropped.`,
    `It changes ${nameSome(files.map(({ path }) => path))}.`,
  );
}
