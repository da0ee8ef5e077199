import * as z from "zod";
import { PatchgateError } from "../../base/errors.ts";
import type { Proposal } from "../../base/db/proposals.ts";
import { openObjects } from "../../base/git/objects.ts";
import type { PrivateStore } from "../../base/git/private-store.ts";
import type { Context } from "../../workspaces/context.ts";
import type { Workspace } from "../../workspaces/workspace.ts";
import { isInHead } from "../writes/history.ts";
import { rebaseOntoCheckout } from "./rebase.ts";
import { omissionsOf, readCheckout, saveSnapshot } from "./snapshot.ts";

export const atSchema = z.enum(["head", "work_tree"]);
export type At = z.infer<typeof atSchema>;

export interface StartingPoint extends Pick<Proposal, "base" | "snapshot" | "warnings"> {
  /** The files to begin with: the base, the snapshot or the parent's candidate. Null when there are none. */
  commit: string | null;
  /** The parent that was asked for or, at the work tree, its rebase onto that. */
  parent?: Proposal;
}

interface StartRequest {
  at?: At;
  parent?: Proposal;
  /** The paths that the change is known to edit. Untracked files among them enter the snapshot. */
  edited?: readonly string[];
}

/** Where new work begins, whoever does it. Nothing in the repository changes. */
export async function startingPoint(
  context: Context,
  workspace: Workspace,
  store: PrivateStore,
  { at = "head", parent, edited = [] }: StartRequest,
): Promise<StartingPoint> {
  if (parent && !(await isCommittedInHead(store, parent))) {
    const { committed } = parent;
    if (committed?.route === "branch") {
      if (at === "work_tree") throw notInCheckout(parent.task_id, committed.branch);
      return {
        base: committed.commit_sha,
        snapshot: null,
        commit: committed.commit_sha,
        parent,
        warnings: [],
      };
    }
    const built =
      at === "head" ? parent : await rebaseOntoCheckout(context, workspace, parent.task_id, edited);
    const { base, snapshot, candidate, warnings } = built;
    return {
      base,
      snapshot,
      commit: candidate,
      parent: built,
      warnings: omissionsOf(warnings),
    };
  }
  const base = store.repository.head;
  if (at === "head") return { base, snapshot: null, commit: base, parent, warnings: [] };
  const { tree, warnings } = await readCheckout(workspace, store, { edited });
  const snapshot = await saveSnapshot(store, { tree });
  return { base, snapshot, commit: snapshot?.commit ?? base, parent, warnings };
}

async function isCommittedInHead(store: PrivateStore, parent: Proposal): Promise<boolean> {
  if (parent.state !== "committed") return false;
  using objects = openObjects(store);
  return await isInHead(objects, store.repository, parent);
}

function notInCheckout(taskId: string, branch: string | null): PatchgateError {
  return new PatchgateError(
    "INVALID_ARGUMENT",
    `Proposal ${taskId} is committed on ${branch}, which the checkout does not have.`,
    "Start from that proposal or from the work tree, not from both.",
  );
}
