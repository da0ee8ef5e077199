import * as z from "zod";
import { errorBodySchema, PatchgateError, toErrorBody } from "../../base/errors.ts";
import { type OperationStep, operationStep } from "../../base/next-step.ts";
import { shortId } from "../../base/text.ts";
import type { Proposal } from "../../base/db/proposals.ts";
import { isActive } from "../../base/db/tasks.ts";
import { type EnteredTask, waitStep } from "../../changes/proposals/enter.ts";
import { rebaseStep, requireWritable } from "../../changes/proposals/gates.ts";
import { allows, allowsControl, isRepeat, requireAllowed } from "../../changes/proposals/transitions.ts";
import { type Verdict, requirePass } from "../../validation/verdict.ts";
import type { Context } from "../../workspaces/context.ts";
import { requireApplicable } from "../../changes/writes/apply.ts";
import { requireOnHead, takeInStep } from "../../changes/writes/checks.ts";
import { refuseEdited } from "../../changes/writes/commit-checks.ts";
import type { AppliedFiles } from "./checkout.ts";

export const WRITES = ["apply", "commit", "commit_to_branch", "revert"] as const;

export const actionSchema = z.object({
  name: z.enum([
    "wait",
    "interrupt",
    "continue",
    "accept",
    "show",
    "show_newest",
    "show_log",
    "validate",
    "revise",
    "rebase",
    "take_in",
    "comment",
    "send_to_agent",
    "keep",
    ...WRITES,
    "reject",
    "discard",
  ]),
  operation: z.string(),
  arguments: z.record(z.string(), z.unknown()),
  purpose: z.string(),
  /** It is what usually comes next. */
  suggested: z.boolean(),
});

/** The refusal that each write is sure to meet now. */
export const obstaclesSchema = z.partialRecord(z.enum(WRITES), errorBodySchema);

export type Action = z.infer<typeof actionSchema>;
type Obstacles = z.infer<typeof obstaclesSchema>;

interface Situation extends EnteredTask {
  proposal?: Proposal;
  verdict?: Verdict;
  /** A write needs `despite_failure`, and is not what comes next. */
  hasStandingFail: boolean;
  hasProfile: boolean;
  /** Undefined when the repository cannot be read. */
  head?: string | null;
  applied?: AppliedFiles;
  /** It was applied and then committed to another branch, and its files are still in the checkout. */
  isLeftOver: boolean;
  /** The branch to which its base was committed, if HEAD is elsewhere. The proposal goes on there. */
  baseBranch?: string | null;
  /** It has open comments, and no agent is at work on it. */
  hasCommentsToSend: boolean;
  /** A write stays possible, but is not what comes next. */
  isRejected: boolean;
}

/** Runs the writes' own checks, except those that scan the whole checkout. */
export function obstaclesOf(
  context: Context,
  { workspace, task, proposal, head, applied }: Situation,
): Obstacles {
  if (!proposal) return {};
  const { state, base } = proposal;
  const known = head === undefined ? base : head;
  const obstacles: Obstacles = {};
  for (const write of WRITES) {
    try {
      requireWritable(workspace);
      // What a write does to a committed proposal depends on what the owner has done to the commit.
      if (state === "committed" || isRepeat(state, write)) continue;
      requireAllowed(proposal, write);
      if (write === "apply") requireApplicable(context.db, proposal, known);
      if (write === "commit") requireOnHead(proposal, known);
      if (write === "revert" && applied?.revertRefusal) throw PatchgateError.from(applied.revertRefusal);
      if (write === "commit") refuseEdited(proposal, applied?.edited ?? []);
      if (write === "apply" || write === "commit_to_branch" || (write === "commit" && task.kind === "rebase"))
        requirePass(context, workspace, proposal);
    } catch (error) {
      obstacles[write] = toErrorBody(error);
    }
  }
  return obstacles;
}

/** What can be done with a task now. Every button, `Next:` line and list of actions comes from here. */
export function actionsOf(situation: Situation, obstacles: Obstacles): Action[] {
  const { task, proposal, verdict, hasProfile, head, applied, baseBranch, hasCommentsToSend, isRejected } =
    situation;
  const actions: Action[] = [];
  const offer = (name: Action["name"], isPossible: boolean, step: OperationStep, suggested = false): void => {
    if (isPossible) actions.push({ name, ...step, suggested });
  };
  const task_id = task.id;
  const control = (action: string, purpose: string): OperationStep =>
    operationStep("control_task", { task_id, action }, purpose);

  offer("wait", isActive(task), waitStep(task_id), true);
  offer("interrupt", isActive(task) || verdict === "running", control("interrupt", "stop it"));
  offer("continue", allowsControl(task, "continue"), control("continue", "ask the agent more"));
  offer("accept", allowsControl(task, "accept"), control("accept", "close it"));
  if (!proposal) return actions;

  const { state } = proposal;
  const on = (operation: string, purpose: string): OperationStep =>
    operationStep(operation, { patch_task_id: task_id }, purpose);
  const canWrite = (name: (typeof WRITES)[number]): boolean =>
    !obstacles[name] && allows(state, name) && !isRepeat(state, name);
  const hasMoved = head !== undefined && head !== proposal.base;
  const isBehind = hasMoved && !baseBranch;
  const isOpen =
    (state === "proposed" || state === "reverted") && !isBehind && proposal.superseded_by === null;
  const { hasStandingFail } = situation;
  const write = (operation: string, args: object, purpose: string): OperationStep =>
    hasStandingFail
      ? operationStep(
          operation,
          { ...args, despite_failure: true },
          `${purpose}, if the owner wants that despite its FAIL`,
        )
      : operationStep(operation, { ...args }, purpose);
  const commit = (purpose: string, args = {}): OperationStep =>
    write(
      "commit_controlled_patch",
      { patch_task_id: task_id, ...args, ...(proposal.snapshot && { include_uncommitted: true }) },
      proposal.snapshot ? `${purpose}, with the uncommitted changes that it builds on` : purpose,
    );
  const isUnproven = state === "applied" && obstacles.commit?.code === "VALIDATION_REQUIRED";
  const hasFailed = (isOpen || state === "applied") && verdict === "FAIL";
  const isReady = isOpen && !hasStandingFail && (verdict === "PASS" || !hasProfile);

  if (proposal.superseded_by !== null)
    offer(
      "show_newest",
      true,
      operationStep(
        "task_result",
        { task_id: proposal.superseded_by },
        "see the revision that took its place",
      ),
      true,
    );
  offer("show", true, operationStep("task_result", { task_id }, "read its diff"), isOpen && !hasFailed);
  offer(
    "show_log",
    verdict !== undefined,
    operationStep("task_result", { task_id, view: "log" }, "read its log"),
    hasFailed,
  );
  offer(
    "validate",
    hasProfile && allows(state, "validate"),
    on("validate_controlled_patch", "test it"),
    (isOpen && !hasFailed && !isReady) || isUnproven,
  );
  offer(
    "revise",
    allows(state, "revise") && (!isBehind || state === "committed"),
    operationStep("submit_controlled_patch", { parent_task_id: task_id }, "build on it"),
    (hasFailed || isRejected) && proposal.superseded_by === null,
  );
  offer(
    "rebase",
    allows(state, "rebase") && hasMoved,
    rebaseStep(task_id),
    isBehind && proposal.superseded_by === null,
  );
  offer("take_in", Boolean(applied?.edited.length), takeInStep(task_id), !hasMoved);
  offer("comment", allows(state, "comment"), on("add_comment", "comment on it"));
  offer("send_to_agent", hasCommentsToSend, on("address_comments", "have an agent act on its comments"));
  offer("keep", allows(state, "keep"), on("keep_part", "keep a part of it"));
  offer(
    "apply",
    canWrite("apply"),
    write("apply_controlled_patch", { patch_task_id: task_id }, "write it to the files"),
    isReady && !isRejected,
  );
  offer("commit", canWrite("commit"), commit("commit it"), !isRejected && !hasStandingFail);
  offer(
    "commit_to_branch",
    canWrite("commit_to_branch"),
    baseBranch
      ? commit("add it to its parent's branch", { branch: baseBranch })
      : commit("commit it to a branch of its own", { branch: `patchgate/${shortId(task_id)}` }),
    isReady && hasMoved,
  );
  offer("revert", canWrite("revert"), on("revert_controlled_patch", "undo it"), !applied?.isStranded);
  offer(
    "revert",
    situation.isLeftOver && !obstacles.revert,
    on("revert_controlled_patch", "take its files out of the checkout"),
    true,
  );
  offer("reject", allows(state, "reject"), on("reject_proposal", "send it back"));
  const canDiscard = allows(state, "discard") ? !isRepeat(state, "discard") : Boolean(applied?.isStranded);
  offer("discard", canDiscard, control("discard", "close it"));
  return actions;
}
