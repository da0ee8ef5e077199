import { spendApproval } from "../approvals/requests.ts";
import { nameSome } from "../../base/page.ts";
import type { Database } from "../../base/db/database.ts";
import { writtenFiles, type Proposal } from "../../base/db/proposals.ts";
import { openObjects } from "../../base/git/objects.ts";
import type { PrivateStore } from "../../base/git/private-store.ts";
import type { Repository } from "../../base/git/repository.ts";
import { enterTask, requireProposal } from "../proposals/enter.ts";
import { refusePaths, requireNoOperation, requireWord, requireWritable } from "../proposals/gates.ts";
import type { Site } from "../proposals/snapshot.ts";
import { changedPathsField, revisionFields } from "../proposals/summary.ts";
import { requireAllowed, requireReplaceable, transition } from "../proposals/transitions.ts";
import { refreshImage } from "../../sandbox/container/image.ts";
import { requireNoFail, standingFail } from "../../validation/standing-fail.ts";
import { requirePass } from "../../validation/verdict.ts";
import type { Context } from "../../workspaces/context.ts";
import type { Workspace } from "../../workspaces/workspace.ts";
import { planApply } from "./apply-plan.ts";
import {
  approvalContent,
  changedOnDisk,
  readStableStatus,
  requireApprovalOfSteps,
  requireCleanCheckout,
  requireOnHead,
  requireUnprotected,
  takeInStep,
} from "./checks.ts";
import { withRepositoryLock } from "./journal/lock.ts";
import { replaceFiles } from "./journal/replace.ts";
import type { Write } from "./journal/write.ts";
import { render } from "./plan.ts";
import { findReplaced, type Replaced } from "./replaced.ts";
import { awayFromStart, editedSinceApply, pathsOf, surveyTargets, type Survey } from "./targets.ts";
import { countNewSteps, limitStepBytes } from "./steps.ts";

export interface Applied extends Pick<Proposal, "change_id" | "revision"> {
  patch_task_id: string;
  applied: true;
  changed_paths: string[];
  warning?: string;
}

export async function applyProposal(
  context: Context,
  taskId: string,
  confirmation: string,
  despiteFailure?: boolean,
): Promise<Applied> {
  const { db } = context;
  const { workspace, task } = await enterTask(context, taskId);
  requireWord("APPLY", confirmation);
  requireWritable(workspace);
  return withRepositoryLock(context, workspace, async (lock) => {
    const proposal = requireProposal(context, task);
    const warning = standingFail(db, workspace, proposal);
    const result = {
      patch_task_id: taskId,
      ...revisionFields(proposal),
      applied: true as const,
      ...changedPathsField(proposal),
      warning,
    };
    if (proposal.state !== "committed") requireAllowed(proposal, "apply");
    const store = await lock.open();
    const { repository } = store;
    const repeat = await asRepeat(db, repository, proposal);
    if (repeat) return { ...result, ...repeat };
    requireApplicable(db, proposal, repository.head);
    requireNoOperation(repository);
    const write = await lock.begin(repository, "APPLY", taskId);
    await writeCandidate(write, workspace, store, proposal, despiteFailure);
    return result;
  });
}

/** The gates that need only the records and HEAD. */
export function requireApplicable(db: Database, proposal: Proposal, head: string | null): void {
  requireReplaceable(db, proposal);
  requireOnHead(proposal, head);
}

/** The gates of the checkout. It writes nothing there, and gives what an APPLY would find. */
export async function surveyCheckout(
  site: Omit<Site, "objects">,
  proposal: Proposal,
): Promise<{ replaced: Replaced | undefined; survey: Survey }> {
  const { db, store } = site;
  const { repository } = store;
  const { task_id, snapshot } = proposal;
  using objects = openObjects(store);
  const replaced = await findReplaced({ ...site, objects }, proposal);
  const targets = pathsOf([...writtenFiles(proposal), ...(replaced?.files ?? [])]);
  const scan = snapshot ? readStableStatus(repository) : requireCleanCheckout(site, proposal, targets);
  const surveying = surveyTargets(db, repository, proposal, replaced);
  await Promise.allSettled([scan, surveying]);
  await scan;

  const survey = await surveying;
  const canTakeIn = (await changedOnDisk(site, proposal, survey.dirty)).size > 0;
  refusePaths(
    "WORKTREE_DIRTY",
    survey.dirty,
    `These files differ from the ${snapshot ? "snapshot" : "base"}, or something is in their way`,
    [
      "Commit, stash or move them, then try again. Nothing was overwritten.",
      ...(canTakeIn ? [takeInStep(task_id)] : []),
    ],
  );
  return { replaced, survey };
}

/** What to answer if the checkout, and not only the record, shows that the proposal has been applied already. */
async function asRepeat(
  db: Database,
  repository: Repository,
  proposal: Proposal,
): Promise<{ warning?: string } | undefined> {
  const { state, base } = proposal;
  const files = writtenFiles(proposal);
  // A committed proposal whose base is HEAD was reset, or lies on another branch.
  if (state !== "applied" && (state !== "committed" || repository.head === base)) return undefined;
  const edited = await editedSinceApply(db, repository, proposal);
  if (edited.length === 0) return {};
  if (state === "committed" || (await awayFromStart(repository, files)).length < files.length)
    return undefined;
  return { warning: `Edited since it was applied, and left so: ${nameSome(edited)}.` };
}

async function writeCandidate(
  write: Write,
  workspace: Workspace,
  store: PrivateStore,
  proposal: Proposal,
  despite_failure?: boolean,
): Promise<void> {
  const { context } = write;
  const { db } = context;
  const { repository } = store;
  const { task_id } = proposal;
  const files = writtenFiles(proposal);
  limitStepBytes(repository.root, proposal);
  // The scan of the checkout is the slow part, so the rest is done beside it. All end before any throws.
  const surveying = surveyCheckout({ db, workspace, store }, proposal);
  const rendering = render(store, files, write.scratch);
  await Promise.allSettled([surveying, rendering]);
  const { replaced, survey } = await surveying;
  requireUnprotected(workspace, pathsOf(files));
  if (workspace.require_pass) await refreshImage(context.stateDir, workspace);
  requirePass(context, workspace, proposal);
  const despite = requireNoFail(db, workspace, proposal, {
    operation: "apply_controlled_patch",
    arguments: { despite_failure },
  });
  const content = {
    ...approvalContent(proposal),
    ...despite,
    ...(replaced && { replaces: replaced.applied.task_id }),
  };
  const approval = requireApprovalOfSteps(context, workspace, countNewSteps(proposal, replaced, survey), {
    action: "APPLY",
    root: write.root,
    task_id,
    content,
  });

  const plan = await planApply(db, store, {
    proposal,
    replaced,
    survey,
    checkedOut: await rendering,
    scratch: write.scratch,
  });
  await replaceFiles(write, repository, plan, () => {
    transition(db, task_id, "apply");
    spendApproval(db, approval);
  });
}
