import { randomUUID } from "node:crypto";
import { PatchgateError } from "../../base/errors.ts";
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
import { explainMismatch, pathsNamedBy, uncommittedWarnings } from "./on-disk.ts";
import { announce, saveProposal } from "./save.ts";
import { placeOf, startingPoint, type Place, type StartingPoint } from "./starting-point.ts";
import type { NewProposal } from "./summary.ts";
import { cleanTitle, titleOf } from "./titles.ts";

interface Submission extends Place {
  workspace_id: string;
  /** What the patch was written for. A person at a terminal means whatever is current. */
  base_head?: string;
  /** Only a submission that drops paths can do without one. */
  source?: PatchSource;
  /** By default a mail's subject, or else the change's title. */
  title?: string;
  parent_task_id?: string;
  allowed_paths?: string[];
  drop_paths?: string[];
  verbatim?: boolean;
}

export async function submitPatch(context: Context, submission: Submission): Promise<NewProposal> {
  const { db } = context;
  const { source, uncommitted_paths } = submission;
  const workspace = await enterWorkspace(context, submission.workspace_id);
  const { at } = placeOf(workspace, submission);
  const given = cleanTitle(submission.title);
  const named = await parentOf(context, workspace, submission.parent_task_id);
  const store = await storeOf(context, workspace);
  const { repository } = store;
  const claimed =
    submission.base_head === undefined ? undefined : parseBaseHead(submission.base_head, repository.head);
  if (claimed && at === "work_tree") requireHead(claimed, repository.head);
  const start = await startingPoint(context, workspace, store, {
    at,
    uncommitted_paths,
    parent: named ?? (claimed ? await branchCommitAt(db, repository, claimed) : undefined),
    edited: at === "work_tree" && source ? await pathsNamedBy(workspace, source) : [],
  });
  await requireCurrent(db, repository, start, claimed);
  return proposeFrom(context, workspace, store, start, { ...submission, at, title: given });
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
  const { base, snapshot, parent, patch, continues } = start;
  const scopes = inheritScopes(parent, submission.allowed_paths);
  const revised = patch && parent;
  using objects = openObjects(store);
  const site = { db, workspace, store, objects };
  const tree = submission.drop_paths?.length
    ? await dropPaths(store, start, submission.drop_paths)
    : patch?.tree;

  const view = objects.tree(tree ?? treeish(repository, start.commit));
  const added = new Set(patch?.files.filter(({ before }) => before === null).map(({ path }) => path));
  const options = {
    ...intakeOptions(workspace),
    verbatim: submission.verbatim,
    deletable: (path: string) => added.has(path),
  };
  const explain = async (error: unknown): Promise<never> => {
    const canBeOnDisk = source && at !== "work_tree" && (!revised || revised.state === "applied");
    throw canBeOnDisk ? await explainMismatch(error, site, source, view, revised) : error;
  };
  const taken = source && (await takePatch(source, view, rulesOf(workspace, scopes), options).catch(explain));

  const judged = await judgeCandidate(workspace, store, objects, {
    task_id: randomUUID(),
    continues,
    base,
    snapshot,
    scopes,
    repairs: taken?.repairs ?? [],
    warnings: [...start.warnings, ...draftWarnings(revised), ...(taken?.warnings ?? [])],
    content: { tree, files: taken?.files, removed: taken?.removed },
  });
  const { proposal } = judged;
  proposal.warnings.push(...(await uncommittedWarnings(site, judged)));
  const title = given ?? taken?.subject ?? (revised && titleOf(db, revised));
  const task = {
    root: workspace.root,
    title: title ?? nameSome(proposal.files.map(({ path }) => path)),
    parent_id: parent?.task_id ?? null,
  };
  return announce(context, saveProposal(db, judged, { ...task, kind: "submit" }, { title }));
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
