import { PatchgateError } from "../../base/errors.ts";
import { operationStep } from "../../base/next-step.ts";
import type { Database } from "../../base/db/database.ts";
import { findBranchCommit, type Proposal } from "../../base/db/proposals.ts";
import { isInHistory, type Repository } from "../../base/git/repository.ts";
import { baseMoved, rebaseStep } from "./gates.ts";
import type { StartingPoint } from "./starting-point.ts";

// A submission names the commit that its patch was written for. That must be HEAD, or a commit of ours on another branch.

export function parseBaseHead(given: string, head: string | null): string {
  const claimed = given.trim().toLowerCase();
  if (/^(unborn|[0-9a-f]{7,64})$/.test(claimed)) return claimed;
  throw new PatchgateError(
    "INVALID_ARGUMENT",
    `base_head must be 7 or more hex digits of the commit that the patch was written for, or "unborn".`,
    `HEAD is now ${head ?? "unborn"}.`,
    { head },
  );
}

/** The proposal that was committed to a branch as this commit, unless HEAD has the commit by now. */
export async function branchCommitAt(
  db: Database,
  repository: Repository,
  commit: string,
): Promise<Proposal | undefined> {
  if (names(commit, repository.head)) return undefined;
  const found = findBranchCommit(db, repository.root, commit);
  const isMerged =
    found?.committed && (await isInHistory(repository, found.committed.commit_sha, repository.head));
  return isMerged ? undefined : found;
}

export async function requireCurrent(
  db: Database,
  repository: Repository,
  { base, parent }: StartingPoint,
  claimed: string | undefined,
): Promise<void> {
  const { head } = repository;
  if (base !== head && !(base !== null && (await branchCommitAt(db, repository, base)))) {
    throw baseMoved(base, head, rebaseStep(parent?.task_id));
  }
  if (claimed === undefined) return;
  // A patch for a parent's files is as good for that parent's commit.
  if (parent?.committed?.commit_sha === base && names(claimed, parent.base)) return;
  if (base === head) return requireHead(claimed, head);
  if (names(claimed, base)) return;
  throw new PatchgateError(
    "BASE_MOVED",
    `The parent lies on another branch, so the base is ${base}, not ${claimed}.`,
    operationStep("submit_controlled_patch", { base_head: base }, "propose the change there"),
    { base_head: base, head },
  );
}

export function requireHead(claimed: string, head: string | null): void {
  if (names(claimed, head)) return;
  throw baseMoved(claimed === "unborn" ? null : claimed, head, [
    "Read the files again.",
    operationStep(
      "submit_controlled_patch",
      { base_head: head ?? "unborn" },
      "propose the change on today's HEAD",
    ),
  ]);
}

function names(claimed: string, commit: string | null): boolean {
  return (commit ?? "unborn").startsWith(claimed);
}
