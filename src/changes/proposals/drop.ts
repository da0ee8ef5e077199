import { PatchgateError } from "../../base/errors.ts";
import { nameSome } from "../../base/page.ts";
import { startOf, stepsIn, type WrittenFile } from "../../base/db/proposals.ts";
import { withPathsOf } from "../../base/git/merge.ts";
import { treeish, type PrivateStore } from "../../base/git/private-store.ts";
import { withoutDotSlash } from "../../patch/path-rules.ts";
import { pathsOf } from "../writes/targets.ts";
import type { StartingPoint } from "./starting-point.ts";
import { fatesOf, withPartners } from "../../patch/steps/rearrangement.ts";

/** The parent's tree without its changes to these files and folders. A file that it added goes, and one that it moved stays. */
export async function dropPaths(
  store: PrivateStore,
  start: StartingPoint,
  paths: readonly string[],
): Promise<string> {
  const { parent, patch } = start;
  if (!parent || !patch) {
    const message = "Only the changes of a parent that is not committed can be dropped.";
    throw new PatchgateError("INVALID_ARGUMENT", message, "Name that parent, or drop nothing.");
  }
  const named = paths.flatMap((path) => pathsOf(filesAt(parent.task_id, patch.files, path)));
  const dropped = withPartners(fatesOf(stepsIn(parent)), named);
  return await withPathsOf(store, patch.tree, treeish(store.repository, startOf(start)), [...dropped]);
}

function filesAt(task_id: string, files: readonly WrittenFile[], given: string): WrittenFile[] {
  const prefix = withoutDotSlash(given).replace(/\/?$/, "/");
  const found = files.filter(({ path }) => `${path}/`.startsWith(prefix));
  if (found.length > 0) return found;
  throw new PatchgateError(
    "INVALID_ARGUMENT",
    `Proposal ${task_id} does not change ${JSON.stringify(given.slice(0, 200))}, so that cannot be dropped.`,
    `It changes ${nameSome(files.map(({ path }) => path))}.`,
  );
}
