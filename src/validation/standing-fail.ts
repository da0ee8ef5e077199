import type { Database } from "../base/db/database.ts";
import type { Proposal } from "../base/db/proposals.ts";
import { newestVerdictOfTree } from "../base/db/runs.ts";
import { PatchgateError } from "../base/errors.ts";
import { operationStep, type OperationStep } from "../base/next-step.ts";
import type { Workspace } from "../workspaces/workspace.ts";
import { checksOf, checksRunOf } from "./assessment.ts";
import { reportOf, validationsOf, verdictOf } from "./verdict.ts";

/**
 * The FAIL that stops a write of this proposal, in a sentence for a person. This function owns that rule.
 * Only another verdict replaces a FAIL: a changed input or profile, an INCOMPLETE and a run under way do not.
 * A current FAIL stops nothing once it is proved to have no failure that the base lacks.
 */
export function standingFail(db: Database, workspace: Workspace, proposal: Proposal): string | undefined {
  const current = validationsOf(db, workspace, proposal)?.current;
  const isCurrent = current !== undefined && ["PASS", "FAIL"].includes(verdictOf(current));
  const run = isCurrent ? current : newestVerdictOfTree(db, workspace.root, proposal.tree);
  if (!run || reportOf(run).status !== "FAIL") return undefined;
  if (isCurrent && checksOf(checksRunOf(db, run, proposal))?.no_new_failure) return undefined;
  return isCurrent
    ? "This proposal's validation is a FAIL."
    : "This proposal's last verdict is a FAIL, and no newer run has replaced it.";
}

/**
 * The gate of APPLY and COMMIT. `write` is the call that is being made, with `despite_failure` if the caller gave it.
 * Returns what the write's approval is bound to, so that one given before a FAIL does not cover a write despite it.
 */
export function requireNoFail(
  db: Database,
  workspace: Workspace,
  proposal: Proposal,
  write: Omit<OperationStep, "purpose">,
): { despite_failure?: true } {
  const fail = standingFail(db, workspace, proposal);
  if (fail === undefined) return {};
  if (write.arguments["despite_failure"] === true) return { despite_failure: true };
  const { task_id } = proposal;
  throw new PatchgateError("VALIDATION_FAILED", `${fail} Nothing of ${task_id} was written.`, [
    operationStep("validate_controlled_patch", { patch_task_id: task_id }, "get its verdict and failures"),
    operationStep("submit_controlled_patch", { parent_task_id: task_id }, "propose a fix"),
    operationStep(
      write.operation,
      { patch_task_id: task_id, ...write.arguments, despite_failure: true },
      "go ahead, only if the owner has seen the FAIL and still wants the write",
    ),
  ]);
}
