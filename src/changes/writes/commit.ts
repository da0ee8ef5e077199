import { PatchgateError } from "../../base/errors.ts";
import { operationStep } from "../../base/next-step.ts";
import { clip } from "../../base/text.ts";
import { stepsIn, writtenFiles, type CommitRecord, type Proposal } from "../../base/db/proposals.ts";
import type { PrivateStore } from "../../base/git/private-store.ts";
import { readBranch, type Repository } from "../../base/git/repository.ts";
import { gitText } from "../../base/git/run.ts";
import { enterTask, requireProposal, type EnteredTask } from "../proposals/enter.ts";
import { baseMoved, requireNoOperation, requireWord, requireWritable } from "../proposals/gates.ts";
import { revisionFields } from "../proposals/summary.ts";
import { requireTitle } from "../proposals/titles.ts";
import { requireAllowed } from "../proposals/transitions.ts";
import { refreshImage } from "../../sandbox/container/image.ts";
import { requireNoFail, standingFail } from "../../validation/standing-fail.ts";
import { requirePass } from "../../validation/verdict.ts";
import type { Context } from "../../workspaces/context.ts";
import type { Workspace } from "../../workspaces/workspace.ts";
import {
  approvalContent,
  requireApprovalOfSteps,
  requireOnHead,
  requireUnprotected,
  uncommittedPaths,
} from "./checks.ts";
import {
  requireCheckoutMatches,
  requireSnapshotCurrent,
  requireUncommittedMeant,
  requireUnfiltered,
} from "./commit-checks.ts";
import { cleanMessage, createCommit } from "./commit-object.ts";
import { requireFreeBranch } from "./free-branch.ts";
import { isStanding } from "./history.ts";
import { runPostCommit } from "./hooks.ts";
import { moveBranch } from "./journal/branch.ts";
import { withRepositoryLock, type RepositoryLock } from "./journal/lock.ts";
import { pathsOf } from "./targets.ts";

export interface CommitOptions {
  /** Commits to this branch, and leaves the checkout alone. */
  branch?: string;
  includeUncommitted?: boolean;
  despiteFailure?: boolean;
}

type Request = CommitOptions & { message: string };

export interface Committed
  extends
    Pick<CommitRecord, "commit_sha" | "signed" | "hooks_ran" | "branch">,
    Pick<Proposal, "change_id" | "revision"> {
  patch_task_id: string;
  committed: true;
  warning?: string;
}

export async function commitProposal(
  context: Context,
  taskId: string,
  rawMessage: string | undefined,
  confirmation: string,
  options: CommitOptions = {},
): Promise<Committed> {
  const entered = await enterTask(context, taskId);
  const { workspace, task } = entered;
  requireWord("COMMIT", confirmation);
  requireWritable(workspace);
  const request = {
    ...options,
    message: cleanMessage(rawMessage ?? requireTitle(context.db, requireProposal(context, task))),
  };
  const { result, needsHook } = await withRepositoryLock(context, workspace, async (lock) => {
    const proposal = requireProposal(context, task);
    const store = await lock.open();
    const earlier = await earlierCommit(store.repository, proposal, request);
    const commit = earlier ?? (await makeCommit(context, entered, lock, store, proposal, request));
    return {
      result: describe(context, workspace, proposal, commit),
      needsHook: !earlier && commit.hooks_ran,
    };
  });
  if (needsHook) await runPostCommit(workspace.root);
  return result;
}

/** The commit that this very request made before, if it still stands. Any other request for it is refused. */
async function earlierCommit(
  repository: Repository,
  { task_id, base, committed }: Proposal,
  { message, branch }: Request,
): Promise<CommitRecord | undefined> {
  if (!committed || !(await isStanding(repository, committed))) return undefined;
  const { commit_sha, route, asked_message } = committed;
  if (route === "hand") {
    throw baseMoved(
      base,
      repository.head,
      `The owner has committed it already, as ${commit_sha.slice(0, 12)}.`,
    );
  }
  const object = await gitText(repository, ["cat-file", "commit", commit_sha]);
  const asked = asked_message ?? object.slice(object.indexOf("\n\n") + 2);
  if (asked === message && branch === (route === "branch" ? committed.branch : undefined)) return committed;
  const subject = JSON.stringify(clip(asked.split("\n", 1).join(), 100));
  throw new PatchgateError(
    "INVALID_STATE_TRANSITION",
    `Proposal ${task_id} is committed already, as ${commit_sha.slice(0, 12)} ${subject} on ${committed.branch ?? "HEAD"}. This request has another ${asked === message ? "branch" : "message"}, and was not carried out.`,
    [
      "The owner can reword the commit with `git commit --amend`.",
      operationStep("task_result", { task_id }, "see where the proposal stands"),
    ],
    { proposal_state: "committed", commit_sha },
  );
}

async function makeCommit(
  context: Context,
  { workspace, task }: EnteredTask,
  lock: RepositoryLock,
  store: PrivateStore,
  proposal: Proposal,
  { message, branch, includeUncommitted, despiteFailure }: Request,
): Promise<CommitRecord> {
  const { repository } = store;
  const { task_id, base } = proposal;
  const inCheckout = branch === undefined;
  // A committed proposal gets here only when the owner has taken its commit back.
  if (proposal.state !== "committed") requireAllowed(proposal, inCheckout ? "commit" : "commit_to_branch");
  if (inCheckout) {
    requireOnHead(proposal, repository.head);
    requireNoOperation(repository);
  }
  const from = inCheckout ? base : await requireFreeBranch(repository, branch, base);
  const options = {
    ...(!inCheckout && { branch }),
    ...(includeUncommitted && { include_uncommitted: true }),
    ...(despiteFailure && { despite_failure: true }),
  };
  if (!includeUncommitted) requireUncommittedMeant(proposal, options);

  const write = await lock.begin(repository, "COMMIT", task_id, inCheckout);
  const site = { db: context.db, workspace, store };
  if (inCheckout) await requireCheckoutMatches(site, proposal);
  else {
    await requireUnfiltered(write, store, proposal);
    await requireSnapshotCurrent(site, proposal);
  }
  requireUnprotected(workspace, uncommittedPaths(proposal));
  // These trees may never have passed the gates of an APPLY.
  if (!inCheckout || task.kind === "rebase" || proposal.state === "committed") {
    requireUnprotected(workspace, pathsOf(writtenFiles(proposal)));
    if (workspace.require_pass) await refreshImage(context.stateDir, workspace);
    requirePass(context, workspace, proposal);
  }
  const despite = requireNoFail(context.db, workspace, proposal, {
    operation: "commit_controlled_patch",
    arguments: options,
  });
  const content = { ...approvalContent(proposal), ...despite, message, ...(!inCheckout && { branch }) };
  // In the checkout, the steps have been made already.
  const approval_id = requireApprovalOfSteps(context, workspace, inCheckout ? 0 : stepsIn(proposal).length, {
    action: "COMMIT",
    root: write.root,
    task_id,
    content,
  });
  if (approval_id) write.record({ approval_id });

  const withHooks = inCheckout && (workspace.commit_hooks ?? false);
  const made = await createCommit(write, store, proposal, { message, withHooks, signal: lock.signal });
  // The owner may have checked the branch out while the signer waited.
  if (!inCheckout) await requireFreeBranch(repository, branch, base);
  const commit: CommitRecord = inCheckout
    ? { ...made, route: "checkout", branch: await readBranch(repository) }
    : { ...made, route: "branch", branch };
  await moveBranch(write, store, proposal, { commit, from, subject: message.split("\n", 1).join() });
  return commit;
}

function describe(
  { db }: Context,
  workspace: Workspace,
  proposal: Proposal,
  commit: CommitRecord,
): Committed {
  const { commit_sha, signed, hooks_ran, branch, route } = commit;
  const isElsewhere = route === "checkout" && proposal.branch !== null && proposal.branch !== branch;
  const warning = [
    standingFail(db, workspace, proposal),
    isElsewhere &&
      `The proposal was made on ${proposal.branch}, but is committed on ${branch ?? "a detached HEAD"}.`,
    route === "branch" &&
      workspace.commit_hooks &&
      "No hook ran: hooks work on the checkout, which this commit leaves alone.",
    route === "branch" &&
      proposal.state === "applied" &&
      "Its files stay in the checkout, until a REVERT takes them out.",
  ]
    .filter(Boolean)
    .join(" ");
  return {
    patch_task_id: proposal.task_id,
    ...revisionFields(proposal),
    committed: true,
    commit_sha,
    signed,
    hooks_ran,
    branch,
    ...(warning && { warning }),
  };
}
