import { randomUUID } from "node:crypto";
import { PatchgateError, toErrorBody } from "../../base/errors.ts";
import { nameSome } from "../../base/page.ts";
import type { Proposal } from "../../base/db/proposals.ts";
import { openObjects } from "../../base/git/objects.ts";
import { treeish, type PrivateStore } from "../../base/git/private-store.ts";
import { takePatch, type PatchSource } from "../../patch/intake.ts";
import type { Context } from "../../workspaces/context.ts";
import { storeOf } from "../../workspaces/private-store.ts";
import { rulesOf, type Workspace } from "../../workspaces/workspace.ts";
import { branchCommitAt, parseBaseHead, requireCurrent, requireHead } from "./base.ts";
import { draftWarnings, judgeCandidate } from "./candidate.ts";
import { dropPaths } from "./drop.ts";
import { enterProposal, enterWorkspace } from "./enter.ts";
import { intakeOptions } from "./intake.ts";
import { appliedAncestor } from "./lineage.ts";
import { explainMismatch, pathsNamedBy, uncommittedWarnings } from "./on-disk.ts";
import { announce, saveProposal } from "./save.ts";
import { startingPoint, type At, type StartingPoint } from "./starting-point.ts";
import type { NewProposal } from "./summary.ts";
import { cleanTitle, subjectOf } from "./titles.ts";

interface Submission {
  workspace_id: string;
  /** What the patch was written for. A person at a terminal means whatever is current. */
  base_head?: string;
  /** Only a submission that drops paths can do without one. */
  source?: PatchSource;
  /** By default a mail's subject, or else the parent's title. */
  title?: string;
  parent_task_id?: string;
  allowed_paths?: string[];
  drop_paths?: string[];
  at?: At;
  verbatim?: boolean;
}

export async function submitPatch(context: Context, submission: Submission): Promise<NewProposal> {
  const { db } = context;
  const { source, at } = submission;
  const workspace = await enterWorkspace(context, submission.workspace_id);
  const given = cleanTitle(submission.title);
  const named = await parentOf(context, workspace, submission.parent_task_id);
  const store = await storeOf(context, workspace);
  const { repository } = store;
  const claimed =
    submission.base_head === undefined ? undefined : parseBaseHead(submission.base_head, repository.head);
  if (claimed && at === "work_tree") requireHead(claimed, repository.head);
  const start = await startingPoint(context, workspace, store, {
    at,
    parent: named ?? (claimed ? await branchCommitAt(db, repository, claimed) : undefined),
    edited: at === "work_tree" && source ? await pathsNamedBy(workspace, source) : [],
  });
  try {
    await requireCurrent(db, repository, start, claimed);
    return await proposeFrom(context, workspace, store, start, { ...submission, title: given });
  } catch (error) {
    const parentId = start.parent?.task_id;
    throw named && parentId && parentId !== named.task_id ? withRebaseNote(error, parentId) : error;
  }
}

/** The parent has to be on the work tree before a patch can be tried on it, and stays there if the patch is refused. */
function withRebaseNote(error: unknown, parentId: string): unknown {
  if (!(error instanceof PatchgateError)) return error;
  const hint = `${error.hint} The parent was rebased onto the work tree, and is now ${parentId}.`;
  const details = { ...error.details, parent_task_id: parentId };
  return PatchgateError.from({ ...toErrorBody(error), hint, details }, { cause: error });
}

async function proposeFrom(
  context: Context,
  workspace: Workspace,
  store: PrivateStore,
  start: StartingPoint,
  submission: Submission,
): Promise<NewProposal> {
  const { db } = context;
  const { source, at, title: given } = submission;
  const { repository } = store;
  const { base, snapshot, parent } = start;
  const scopes = inheritScopes(parent, submission.allowed_paths);
  // A committed parent's change is in the base.
  const draft = parent?.candidate === start.commit ? parent : undefined;
  using objects = openObjects(store);
  const tree = submission.drop_paths?.length
    ? await dropPaths(store, objects, draft, submission.drop_paths)
    : draft?.tree;

  const view = objects.tree(tree ?? treeish(repository, start.commit));
  const added = new Set(draft?.files.filter(({ before }) => before === null).map(({ path }) => path));
  const options = {
    ...intakeOptions(workspace),
    verbatim: submission.verbatim,
    deletable: (path: string) => added.has(path),
  };
  const explain = async (error: unknown): Promise<never> => {
    const canBeOnDisk = source && at !== "work_tree" && (!draft || draft.state === "applied");
    throw canBeOnDisk
      ? await explainMismatch(error, { db, workspace, store, objects }, source, view, draft)
      : error;
  };
  const taken = source && (await takePatch(source, view, rulesOf(workspace, scopes), options).catch(explain));

  const { proposal, patch } = await judgeCandidate(workspace, store, objects, {
    task_id: randomUUID(),
    base,
    snapshot,
    scopes,
    repairs: taken?.repairs ?? [],
    warnings: [...start.warnings, ...draftWarnings(draft), ...(taken?.warnings ?? [])],
    content: { tree, files: taken?.files, removed: taken?.removed },
  });
  const replaced = draft && (draft.state === "applied" ? draft : appliedAncestor(db, draft.task_id)?.current);
  proposal.warnings.push(...(await uncommittedWarnings(db, store, proposal, replaced)));
  const subject = given ?? taken?.subject ?? (draft && subjectOf(db, draft.task_id));
  const title = subject ?? nameSome(proposal.files.map(({ path }) => path));
  saveProposal(
    db,
    { proposal, patch },
    { root: workspace.root, kind: "submit", title, parent_id: parent?.task_id ?? null, data: { subject } },
  );
  return announce(context, proposal);
}

/** A child can narrow its parent's scope, and never widen it. */
export function inheritScopes(parent: Proposal | undefined, allowedPaths: string[] | undefined): string[][] {
  return [...(parent?.scopes ?? []), ...(allowedPaths ? [allowedPaths] : [])];
}

export async function parentOf(
  context: Context,
  workspace: Workspace,
  id?: string,
): Promise<Proposal | undefined> {
  if (id === undefined) return undefined;
  const parent = await enterProposal(context, id);
  if (parent.workspace.root === workspace.root) return parent.proposal;
  throw new PatchgateError(
    "INVALID_ARGUMENT",
    `Proposal ${id} belongs to the workspace ${parent.workspace.id}, not to ${workspace.id}.`,
    "Name the proposal's own workspace.",
  );
}
