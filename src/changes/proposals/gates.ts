import { PatchgateError, type Hint } from "../../base/errors.ts";
import { operationStep, ownerStep, type OperationStep } from "../../base/next-step.ts";
import { nameSome } from "../../base/page.ts";
import { operationUnderWay, type Repository } from "../../base/git/repository.ts";
import type { Approval } from "../../base/db/approvals.ts";
import type { Workspace } from "../../workspaces/workspace.ts";

export function requireWord(word: Approval["action"], given: string | undefined): void {
  if (given === word) return;
  throw new PatchgateError(
    "CONFIRMATION_REQUIRED",
    `The confirmation must be exactly ${word}.`,
    `Nothing changed. ${word} is the owner's word to give, once they have seen what will happen.`,
    { word },
  );
}

export const PERMIT_WRITES = ownerStep(
  "patchgate init --allow-write",
  'set "allow_write" in the configuration',
);

export function requireWritable(workspace: Workspace): void {
  if (!workspace.allow_write) throw readOnlyError(workspace);
}

export function readOnlyError({ id, source }: Workspace): PatchgateError {
  return new PatchgateError(
    "WRITE_NOT_AUTHORIZED",
    `The workspace ${id} is read-only.`,
    source === "managed"
      ? [
          "A chat bound or created it, so it needs the owner's AUTHORIZE there.",
          operationStep("authorize_workspace_write", { workspace_id: id }, "pass that word on"),
        ]
      : PERMIT_WRITES,
    { workspace_id: id },
  );
}

export function rebaseStep(taskId?: string): OperationStep {
  const subject = taskId === undefined ? {} : { patch_task_id: taskId };
  return operationStep("rebase_controlled_patch", subject, "carry the proposal to today's HEAD");
}

export function baseMoved(
  base: string | null,
  head: string | null,
  hint: Hint = rebaseStep(),
): PatchgateError {
  const name = (commit: string | null): string => commit?.slice(0, 12) ?? "unborn";
  return new PatchgateError("BASE_MOVED", `The base is ${name(base)}, but HEAD is ${name(head)}.`, hint, {
    base_head: base,
    head,
  });
}

export function requireNoOperation(repository: Repository): void {
  const operation = operationUnderWay(repository);
  if (operation === undefined) return;
  throw new PatchgateError(
    "WORKSPACE_PRECONDITION_FAILED",
    `A git ${operation} is under way in ${repository.root}.`,
    "Finish or abort it, then try again.",
    { operation },
  );
}

const LISTED_PATHS = 50;

/** A refusal whose subject is a list of files. It is not raised when the list is empty. */
export function refusePaths(
  code: PatchgateError["code"],
  paths: readonly string[],
  problem: string,
  hint: Hint,
): void {
  if (paths.length === 0) return;
  throw new PatchgateError(code, `${problem}: ${nameSome(paths)}.`, hint, {
    paths: paths.slice(0, LISTED_PATHS),
    path_count: paths.length,
  });
}
