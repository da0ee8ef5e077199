import { randomUUID } from "node:crypto";
import { required } from "../../base/errors.ts";
import { changes } from "../../base/db/changes.ts";
import type { Database } from "../../base/db/database.ts";
import {
  findOutline,
  findProposal,
  insertProposal,
  revisionsOf,
  type Proposal,
} from "../../base/db/proposals.ts";
import { findTask, insertTask, type Task } from "../../base/db/tasks.ts";
import type { Context } from "../../workspaces/context.ts";
import type { Judged } from "./candidate.ts";
import { summarizeProposal, type NewProposal } from "./summary.ts";

interface Appending {
  /** A title that its author gave, which becomes the change's. */
  title?: string;
  /** Whether it stands for its change from now on, as a new revision usually does. */
  isCurrent?: boolean;
}

/** Saves a proposal as the next revision of the change that it continues, or as the first of a new one. Its task exists. */
export function appendRevision(
  db: Database,
  { proposal, continues, patch }: Judged,
  { title, isCurrent = true }: Appending = {},
): Proposal {
  return db.transaction(() => {
    const { task_id } = proposal;
    const { kind, parent_id } = required(findTask(db, task_id), `Task ${task_id}`);
    const change_id = continues?.change_id ?? randomUUID();
    const revision = (revisionsOf(db, { change_id }).at(-1)?.revision ?? 0) + 1;
    if (revision === 1) {
      const stacked_on = (parent_id && findOutline(db, parent_id)?.change_id) || null;
      changes.put(db, { id: change_id, current_id: task_id, title: null, message: null, stacked_on });
    }
    if (isCurrent) changes.update(db, { current_id: task_id, ...(title && { title }) }, { id: change_id });
    const includes = [...(continues?.includes ?? []), ...(kind === "rebase" ? [] : [revision])];
    insertProposal(db, { ...proposal, change_id, revision, includes }, patch);
    return required(findProposal(db, task_id), `Proposal ${task_id}`);
  });
}

/** Saves a revision that needed no run, together with its completed task. */
export function saveProposal(
  db: Database,
  judged: Judged,
  task: Pick<Task, "root" | "title" | "parent_id"> & { kind: "submit" | "rebase" },
  appending?: Appending,
): Proposal {
  return db.transaction(() => {
    insertTask(db, { ...task, id: judged.proposal.task_id, state: "completed" });
    return appendRevision(db, judged, appending);
  });
}

/** Makes the proposal the call's result, and its subject in the ledger. */
export function announce({ call }: Context, proposal: Proposal): NewProposal {
  call.taskId = proposal.task_id;
  return { task_id: proposal.task_id, proposal_state: proposal.state, ...summarizeProposal(proposal) };
}
