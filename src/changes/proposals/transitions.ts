import { PatchgateError, required, type Hint } from "../../base/errors.ts";
import { operationStep } from "../../base/next-step.ts";
import { findRejection, forgetAnswers, overtakeApprovals, rejections } from "../../base/db/approvals.ts";
import { changeOf, changes } from "../../base/db/changes.ts";
import type { Database } from "../../base/db/database.ts";
import {
  appliedRevision,
  writtenFiles,
  contains,
  findOutline,
  revisionsOf,
  updateProposal,
  workOf,
  type Proposal,
  type ProposalOutline,
} from "../../base/db/proposals.ts";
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
  const proposal = required(findOutline(db, taskId), `Proposal ${taskId}`);
  const replaced = action === "apply" ? appliedRevision(db, proposal) : undefined;
  if (replaced && proposal.state !== "applied") leaveCheckout(db, replaced);
  updateProposal(db, taskId, { state: TRANSITIONS[action].to, committed });
  if (action === "discard") return fallBack(db, proposal);
  forgetAnswers(db, taskId);
  if (action !== "revert") makeCurrent(db, proposal);
  if (action === "commit") changes.update(db, { message: null }, { id: proposal.change_id });
}

/** Records that a rebase is in the checkout in place of the applied revision. Nobody has answered anything by that. */
export function passOnApplied(db: Database, applied: ProposalOutline, rebased: Proposal): Proposal {
  leaveCheckout(db, applied);
  updateProposal(db, rebased.task_id, { state: "applied" });
  makeCurrent(db, rebased);
  return { ...rebased, state: "applied", superseded_by: null };
}

function leaveCheckout(db: Database, { task_id }: ProposalOutline): void {
  updateProposal(db, task_id, { state: "superseded" });
  overtakeApprovals(db, { task_id });
}

/** The revision that was written stands for its change, unless a later one was built on it and is still undecided. */
function makeCurrent(db: Database, written: ProposalOutline): void {
  const current = findOutline(db, changeOf(db, written).current_id);
  const isUndecided = current?.state === "proposed" && !findRejection(db, current.task_id);
  if (isUndecided && contains(current, written) && workOf(current) !== workOf(written)) return;
  changes.update(db, { current_id: written.task_id }, { id: written.change_id });
}

/** Discarding the current revision brings back the one before it. */
function fallBack(db: Database, { task_id, change_id }: ProposalOutline): void {
  overtakeApprovals(db, { task_id });
  rejections.remove(db, { task_id });
  const earlier = revisionsOf(db, { change_id }).findLast(({ state }) => state !== "discarded");
  if (earlier) changes.update(db, { current_id: earlier.task_id }, { id: change_id, current_id: task_id });
}

/** The applied revision whose place an APPLY of this one would take. */
export function replacedBy(db: Database, proposal: ProposalOutline): Proposal | undefined {
  const applied = UNAPPLIED.some((state) => state === proposal.state)
    ? appliedRevision(db, proposal)
    : undefined;
  return applied && contains(proposal, applied) ? applied : undefined;
}

/** The files that an APPLY undoes, because the applied revision has them and this one does not. */
export function undoneBy(
  db: Database,
  proposal: Proposal,
): { path: string; effect: "deleted" | "restored" }[] {
  const applied = replacedBy(db, proposal);
  const own = new Set(writtenFiles(proposal).map(({ path }) => path));
  return (applied ? writtenFiles(applied) : [])
    .filter(({ path }) => !own.has(path))
    .map(({ path, before }) => ({ path, effect: before === null ? "deleted" : "restored" }));
}

/** One revision of a change is applied at a time, and only one that was built on it may take its place. */
export function requireReplaceable(db: Database, proposal: ProposalOutline): void {
  const applied = proposal.state === "applied" ? undefined : appliedRevision(db, proposal);
  if (!applied || contains(proposal, applied)) return;
  throw new PatchgateError(
    "INVALID_STATE_TRANSITION",
    `Revision ${applied.revision} of this change is applied, and revision ${proposal.revision} was not built on it.`,
    [
      operationStep("task_result", { task_id: applied.task_id }, "see what is applied"),
      operationStep("revert_controlled_patch", { patch_task_id: applied.task_id }, "take that out first"),
    ],
    { applied_task_id: applied.task_id },
  );
}

function stepsFrom({ task_id, state, superseded_by }: ProposalOutline): Hint {
  const subject = { patch_task_id: task_id };
  switch (state) {
    case "proposed":
    case "reverted":
      return operationStep("apply_controlled_patch", subject, "write it to the files first");
    case "superseded":
      return operationStep(
        "task_result",
        { task_id: superseded_by ?? task_id },
        "see the proposal that took its place",
      );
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
