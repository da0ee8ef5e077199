import type { Database } from "../../base/db/database.ts";
import { insertProposal, type Proposal } from "../../base/db/proposals.ts";
import { insertTask, type SubmissionData, type Task } from "../../base/db/tasks.ts";
import type { Context } from "../../workspaces/context.ts";
import type { Judged } from "./candidate.ts";
import { summarizeProposal, type NewProposal } from "./summary.ts";

/** Saves a proposal that needed no run, together with its completed task. */
export function saveProposal(
  db: Database,
  { proposal, patch }: Judged,
  task: Pick<Task, "root" | "title" | "parent_id"> & { kind: "submit" | "rebase"; data?: SubmissionData },
): void {
  db.transaction(() => {
    insertTask(db, { ...task, id: proposal.task_id, state: "completed" });
    insertProposal(db, proposal, patch);
  });
}

/** Makes the proposal the call's result, and its subject in the ledger. */
export function announce({ call }: Context, proposal: Proposal): NewProposal {
  call.taskId = proposal.task_id;
  return { task_id: proposal.task_id, proposal_state: proposal.state, ...summarizeProposal(proposal) };
}
