import * as z from "zod";
import { PatchgateError } from "../../base/errors.ts";
import type { Continuation } from "../../base/db/changes.ts";
import { startOf, stepsIn, writtenFiles, type Proposal, type WrittenFile } from "../../base/db/proposals.ts";
import { openObjects } from "../../base/git/objects.ts";
import { treeish, type PrivateStore } from "../../base/git/private-store.ts";
import { writeStoreCommit } from "../../base/git/store-commit.ts";
import type { OwnerStep } from "../../base/schemas/owner-step.ts";
import type { Context } from "../../workspaces/context.ts";
import type { Workspace } from "../../workspaces/workspace.ts";
import { hasLanded } from "../writes/history.ts";
import { withRepositoryLock } from "../writes/journal/lock.ts";
import { filesBetween } from "./candidate.ts";
import { carryToCheckout } from "./carry.ts";
import {
  LEFT_OUT_BY_COMMAND,
  omissionsOf,
  parseChosenPaths,
  readCheckout,
  requireChosenExist,
  saveSnapshot,
} from "./snapshot.ts";

export const atSchema = z.enum(["head", "work_tree"]);
export type At = z.infer<typeof atSchema>;

/** Where a caller asks for work to start. */
export interface Place {
  at?: At;
  uncommitted_paths?: string[];
}

/** Choosing some of the owner's files means the work tree. */
export function placeOf(
  workspace: Workspace,
  { at, uncommitted_paths }: Place,
): { at?: At; only?: string[] } {
  const only = parseChosenPaths(workspace, uncommitted_paths);
  if (!only) return { at };
  if (at !== "head") return { at: "work_tree", only };
  const message = 'uncommitted_paths chooses among the uncommitted changes, and "head" leaves them all out.';
  throw new PatchgateError("INVALID_ARGUMENT", message, 'Set at to "work_tree", or name no paths.');
}

export interface StartingPoint extends Pick<Proposal, "base" | "snapshot" | "warnings"> {
  /** The files to begin with: the base, the snapshot, or either with the parent's patch. Null when there are none. */
  commit: string | null;
  parent?: Proposal;
  /** The parent's steps and patch as `commit` has it. A committed parent has none, since it is in the base. */
  patch?: { tree: string; files: WrittenFile[]; steps: readonly OwnerStep[] };
  /** Null when the work begins a new change. */
  continues: Continuation | null;
}

interface StartRequest extends Place {
  parent?: Proposal;
  /** The paths that the change is known to edit. Untracked files among them enter the snapshot. */
  edited?: readonly string[];
}

/** Where new work begins, whoever does it. It makes no revision, and nothing in the repository changes. */
export async function startingPoint(
  context: Context,
  workspace: Workspace,
  store: PrivateStore,
  request: StartRequest,
): Promise<StartingPoint> {
  const { parent, edited: also } = request;
  const { at, only } = placeOf(workspace, request);
  using objects = openObjects(store);
  const site = { db: context.db, workspace, store, objects };
  const anew = { parent, continues: null, snapshot: null, warnings: [] };
  if (!parent || (await hasLanded(store, parent))) {
    const base = store.repository.head;
    if (at !== "work_tree") return { ...anew, base, commit: base };
    const { tree, warnings } = await readCheckout(workspace, store, only ? { only } : { also });
    await requireChosenExist(site, tree, only);
    const snapshot = await saveSnapshot(store, tree, only);
    return { ...anew, base, snapshot, commit: snapshot?.commit ?? base, warnings };
  }
  const { committed, change_id } = parent;
  if (committed?.route === "branch") {
    if (at === "work_tree") throw notInCheckout(parent.task_id, committed.branch);
    return { ...anew, base: committed.commit_sha, commit: committed.commit_sha };
  }
  if (at !== "work_tree") return startAt(parent);

  // The lock keeps a write from changing the applied files while they are read.
  const carried = await withRepositoryLock(context, workspace, () =>
    carryToCheckout(site, parent, { only, also }),
  );
  const { base, snapshot, tree, includes, warnings } = carried;
  const [{ commit }, files] = await Promise.all([
    writeStoreCommit(store, null, startOf(carried), { tree }),
    filesBetween(store, treeish(store.repository, startOf(carried)), tree),
  ]);
  return {
    base,
    snapshot,
    commit,
    parent,
    patch: { tree, files, steps: carried.steps },
    continues: { change_id, includes },
    warnings: [...warnings, ...parent.warnings.filter(({ rule }) => rule === LEFT_OUT_BY_COMMAND)],
  };
}

/** The proposal exactly as it is. */
export function startAt(parent: Proposal): StartingPoint {
  const { base, snapshot, candidate, change_id, includes, warnings } = parent;
  const continues = { change_id, includes };
  return {
    base,
    snapshot,
    commit: candidate,
    parent,
    patch: { tree: parent.tree, files: writtenFiles(parent), steps: stepsIn(parent) },
    continues,
    warnings: omissionsOf(warnings),
  };
}

function notInCheckout(taskId: string, branch: string | null): PatchgateError {
  return new PatchgateError(
    "INVALID_ARGUMENT",
    `Proposal ${taskId} is committed on ${branch}, which the checkout does not have.`,
    "Start from that proposal or from the work tree, not from both.",
  );
}
