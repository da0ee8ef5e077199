import { PatchgateError, type Hint } from "../../base/errors.ts";
import { operationStep } from "../../base/next-step.ts";
import { forgetAnswers } from "../../base/db/approvals.ts";
import type { Database } from "../../base/db/database.ts";
import { updateProposal, type Proposal, type ProposalOutline } from "../../base/db/proposals.ts";
import type { Task } from "../../base/db/tasks.ts";

type State = Proposal["state"];

/** Neither in the checkout nor in the history, and not discarded. */
const UNAPPLIED = ["proposed", "reverted", "superseded"] as const;

/** The states in which each action is legal, and the state that it leads to if it changes that. */
const TRANSITIONS = {
  validate: { from: [...UNAPPLIED, "applied", "committed"], participle: "validated" },
  revise: { from: [...UNAPPLIED, "applied", "committed", "discarded"], participle: "revised" },
  rebase: { from: [...UNAPPLIED, "applied"], participle: "rebased" },
  reject: { from: [...UNAPPLIED, "applied"], participle: "rejected" },
  comment: { from: [...UNAPPLIED, "applied"], participle: "commented on" },
  keep: { from: [...UNAPPLIED, "applied"], participle: "kept in part" },
  apply: { from: [...UNAPPLIED, "applied"], participle: "applied", to: "applied" },
  commit: { from: ["applied"], participle: "committed", to: "committed" },
  commit_to_branch: { from: [...UNAPPLIED, "applied"], participle: "committed", to: "committed" },
  revert: { from: ["applied"], participle: "reverted", to: "reverted" },
  discard: { from: [...UNAPPLIED, "discarded"], participle: "discarded", to: "discarded" },
} as const satisfies Record<string, { from: readonly State[]; participle: string; to?: State }>;

type ProposalAction = keyof typeof TRANSITIONS;

export function allows(state: State, action: ProposalAction): boolean {
  return TRANSITIONS[action].from.some((from) => from === state);
}

export function requireAllowed(proposal: ProposalOutline, action: ProposalAction): void {
  const { task_id, state } = proposal;
  if (allows(state, action)) return;
  const message = `Proposal ${task_id} is ${state}, so it cannot be ${TRANSITIONS[action].participle}.`;
  throw new PatchgateError("INVALID_STATE_TRANSITION", message, stepsFrom(proposal), {
    proposal_state: state,
  });
}

/** Records that the action took effect. */
export function transition(
  db: Database,
  taskId: string,
  action: "apply" | "commit" | "revert" | "discard",
  committed: Proposal["committed"] = null,
): void {
  const isChosen = action === "apply" || action === "commit";
  updateProposal(db, taskId, {
    state: TRANSITIONS[action].to,
    committed,
    ...(isChosen && { superseded_by: null }),
  });
  forgetAnswers(db, taskId);
}

/** Records that `successor` has taken the proposal's place: in the checkout too, if it was applied. */
export function supersede(db: Database, { task_id, state }: ProposalOutline, successor: string): void {
  updateProposal(db, task_id, {
    state: state === "applied" ? "superseded" : state,
    superseded_by: successor,
  });
  forgetAnswers(db, task_id);
}

function stepsFrom({ task_id, state, superseded_by }: ProposalOutline): Hint {
  const subject = { patch_task_id: task_id };
  switch (state) {
    case "proposed":
    case "reverted":
      return operationStep("apply_controlled_patch", subject, "write it to the files first");
    case "superseded":
      return operationStep("task_result", { task_id: superseded_by }, "see the proposal that took its place");
    case "applied":
      return [
        operationStep("commit_controlled_patch", subject, "keep it"),
        operationStep("revert_controlled_patch", subject, "undo it"),
      ];
    case "committed":
      return [
        "It is in the history.",
        operationStep("submit_controlled_patch", { parent_task_id: task_id }, "change it further"),
      ];
    case "discarded":
      return operationStep("submit_controlled_patch", { parent_task_id: task_id }, "build on it anew");
  }
}

/** Whether the action has taken effect already, so that doing it again changes nothing. */
export function isRepeat(
  state: State,
  action: "apply" | "commit" | "commit_to_branch" | "revert" | "discard",
): boolean {
  return state === TRANSITIONS[action].to;
}

/** The states in which an agent's task takes each control. Only a `run_task` waits for a review. */
const CONTROLS = {
  steer: ["queued", "running"],
  continue: ["waiting_for_supervisor_review", "completed"],
  accept: ["waiting_for_supervisor_review"],
} as const satisfies Record<string, readonly Task["state"][]>;

export function allowsControl({ kind, state }: Task, control: keyof typeof CONTROLS): boolean {
  return (control === "steer" || kind === "run_task") && CONTROLS[control].some((from) => from === state);
}
