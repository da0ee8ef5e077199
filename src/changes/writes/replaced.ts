import {
  appliedRevision,
  oldModeOf,
  startOf,
  stepsIn,
  writtenFiles,
  type Proposal,
  type WrittenFile,
} from "../../base/db/proposals.ts";
import { treeish } from "../../base/git/private-store.ts";
import { borrowCheckout } from "../../worktree/checkout/uncommitted.ts";
import { filesBetween } from "../proposals/candidate.ts";
import { readLayers, type Site } from "../proposals/snapshot.ts";
import { pathsOf, touchedSinceApply } from "./targets.ts";
import { blobAt, type TreeView } from "../../base/tree.ts";
import { fatesOf } from "../../patch/steps/rearrangement.ts";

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
  const fates = fatesOf(stepsIn(applied));
  for (const file of onDisk) {
    const { path, before, after } = file;
    const atStart = await blobAt(start, path);
    const hasSameMode = before === null || oldModeOf(file) === (await start.entry(path))?.mode;
    if (before === atStart && hasSameMode) replaced.files.push(file);
    // The owner's edits to a moved file lie at its new path, where nothing else shows that they are theirs.
    else if (after === null && (atStart !== null || (await movedOutOf(start, fates.get(path)))))
      replaced.stuck.push(path);
    else if (!own.has(path) && after !== (await blobAt(end, path))) replaced.stuck.push(path);
  }
  return replaced;
}

/** Whether a file was moved to a path that the tree lacks. */
async function movedOutOf(tree: TreeView, to: string | null | undefined): Promise<boolean> {
  return typeof to === "string" && (await blobAt(tree, to)) === null;
}

/** The applied patch as the checkout has it now. `also` names files to which the owner may have moved it. */
async function patchOnDisk(site: Site, applied: Proposal, also: string[]): Promise<WrittenFile[]> {
  const { db, store } = site;
  // A clean filter may write, so it runs under a git dir of our own.
  await using git = await borrowCheckout(store);
  const files = writtenFiles(applied);
  const touched = await touchedSinceApply(
    db,
    { ...store.repository, ...git },
    { task_id: applied.task_id, files },
  );
  if (touched.size === 0) return files;
  const { layer, tree } = await readLayers(site, { applied, only: [], also });
  return await filesBetween(store, layer, tree);
}
