import {
  appliedRevision,
  startOf,
  writtenFiles,
  type Proposal,
  type WrittenFile,
} from "../../base/db/proposals.ts";
import { treeish } from "../../base/git/private-store.ts";
import { borrowCheckout } from "../../worktree/checkout/uncommitted.ts";
import { filesBetween } from "../proposals/candidate.ts";
import { readLayers, type Site } from "../proposals/snapshot.ts";
import { editedSinceApply, pathsOf } from "./targets.ts";
import { blobAt } from "../../base/tree.ts";

/** The applied revision that an APPLY takes out of the checkout. */
export interface Replaced {
  applied: Proposal;
  /** What is on disk of its patch, in the files where the owner's layer is the one that the new revision starts from. */
  files: WrittenFile[];
  /** Files from which its patch cannot be taken, because the new revision lacks the owner's edits to them. */
  stuck: string[];
}

export async function findReplaced(
  site: Site,
  proposal: Pick<Proposal, "task_id" | "change_id" | "base" | "snapshot" | "tree" | "files" | "steps">,
): Promise<Replaced | undefined> {
  const { db, store, objects } = site;
  const applied = appliedRevision(db, proposal);
  if (!applied || applied.task_id === proposal.task_id) return undefined;
  const onDisk = await patchOnDisk(site, applied, pathsOf(writtenFiles(proposal)));
  const [start, end] = [
    objects.tree(treeish(store.repository, startOf(proposal))),
    objects.tree(proposal.tree),
  ];
  const own = new Set(pathsOf(writtenFiles(proposal)));
  const replaced: Replaced = { applied, files: [], stuck: [] };
  for (const file of onDisk) {
    const { path, before, after } = file;
    if (before === (await blobAt(start, path))) replaced.files.push(file);
    else if (!own.has(path) && after !== (await blobAt(end, path))) replaced.stuck.push(path);
  }
  return replaced;
}

/** The applied patch as the checkout has it now. `also` names files to which the owner may have moved it. */
async function patchOnDisk(site: Site, applied: Proposal, also: string[]): Promise<WrittenFile[]> {
  const { db, store } = site;
  // A clean filter may write, so it runs under a git dir of our own.
  await using git = await borrowCheckout(store);
  if ((await editedSinceApply(db, { ...store.repository, ...git }, applied)).length === 0)
    return writtenFiles(applied);
  const { layer, tree } = await readLayers(site, { applied, only: [], also });
  return await filesBetween(store, layer, tree);
}
