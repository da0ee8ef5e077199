import { randomUUID } from "node:crypto";
import { PatchgateError } from "../../base/errors.ts";
import { nameSome } from "../../base/page.ts";
import { proposalRef, startOf, stepsIn, writtenFiles, type Proposal } from "../../base/db/proposals.ts";
import { openObjects } from "../../base/git/objects.ts";
import { treeish, type PrivateStore } from "../../base/git/private-store.ts";
import { takePatch, type IntakeOptions, type PatchSource, type TakenPatch } from "../../patch/intake.ts";
import type { Context } from "../../workspaces/context.ts";
import { storeOf } from "../../workspaces/private-store.ts";
import { rulesOf, type Workspace } from "../../workspaces/workspace.ts";
import { branchCommitAt, parseBaseHead, requireCurrent, requireHead } from "./base.ts";
import { draftWarnings, judgeCandidate, type Judged } from "./candidate.ts";
import { dropPaths } from "./drop.ts";
import { enterProposal, enterWorkspace } from "./enter.ts";
import { intakeOptions } from "./intake.ts";
import { explainMismatch, pathsNamedBy, uncommittedWarnings } from "./on-disk.ts";
import { announce, saveProposal } from "./save.ts";
import { placeOf, startingPoint, type Place, type StartingPoint } from "./starting-point.ts";
import type { NewProposal } from "./summary.ts";
import { cleanTitle, titleOf } from "./titles.ts";
import { contentOf, deleteRefs } from "../../base/git/store-commit.ts";
import { type OwnerStep } from "../../base/schemas/owner-step.ts";
import { combine, fatesOf, originsOf } from "../../patch/steps/rearrangement.ts";
import { offerRejectedPatch, readRejectedPatch } from "./rejected-patches.ts";
import { LEFT_OUT_BY_COMMAND } from "./snapshot.ts";

interface Submission extends Place {
  workspace_id: string;
  /** What the patch was written for. A person at a terminal means whatever is current. */
  base_head?: string;
  /** Only a submission that drops paths or has steps can do without one. */
  source?: PatchSource;
  /** By default a mail's subject, or else the change's title. */
  title?: string;
  parent_task_id?: string;
  allowed_paths?: string[];
  drop_paths?: string[];
  verbatim?: boolean;
  owner_steps?: OwnerStep[];
  /** In place of `source`, the id that a refusal gave it. Its steps are the default for `owner_steps`. */
  rejected_patch?: string;
}

export async function submitPatch(context: Context, submission: Submission): Promise<NewProposal> {
  const { db } = context;
  const { uncommitted_paths, rejected_patch } = submission;
  const workspace = await enterWorkspace(context, submission.workspace_id);
  const { at } = placeOf(workspace, submission);
  const given = cleanTitle(submission.title);
  const named = await parentOf(context, workspace, submission.parent_task_id);
  const store = await storeOf(context, workspace);
  const { repository } = store;
  if (rejected_patch && submission.source)
    throw new PatchgateError(
      "INVALID_ARGUMENT",
      "rejected_patch stands for a patch, and another was sent too.",
      "Send one of them.",
    );
  const rejected = rejected_patch ? readRejectedPatch(store, rejected_patch) : undefined;
  const source = rejected?.source ?? submission.source;
  const owner_steps = submission.owner_steps?.length ? submission.owner_steps : rejected?.steps;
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
  return proposeFrom(context, workspace, store, start, {
    ...submission,
    source,
    owner_steps,
    at,
    title: given,
  });
}

async function proposeFrom(
  context: Context,
  workspace: Workspace,
  store: PrivateStore,
  start: StartingPoint,
  submission: Submission,
): Promise<NewProposal> {
  const { db } = context;
  const { source, owner_steps, at, title: given } = submission;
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
  const earlierSteps = patch?.steps ?? [];
  const moved = originsOf(fatesOf(earlierSteps));
  const added = new Set(
    patch?.files.flatMap(({ path, before }) => (before === null && !moved.has(path) ? path : [])),
  );

  async function judge(taken: TakenPatch | undefined): Promise<Judged> {
    const { removed, entries } = contentOf(taken?.rearranged ?? []);
    const touched = new Set([...(taken?.files ?? []), ...(taken?.rearranged ?? [])].map(({ path }) => path));
    const inherited = start.warnings.filter(
      ({ rule, path }) => rule !== LEFT_OUT_BY_COMMAND || !touched.has(path),
    );
    const below = objects.tree(treeish(repository, startOf(start)));
    const judged = await judgeCandidate(workspace, store, objects, {
      task_id: randomUUID(),
      continues,
      base,
      snapshot,
      scopes,
      earlierSteps,
      isPatchOnly: earlierSteps.length === 0 && !taken?.rearranged.length,
      fates: await combine(fatesOf(earlierSteps), taken?.steps.fates ?? new Map(), below),
      repairs: taken?.repairs ?? [],
      warnings: [...inherited, ...draftWarnings(revised), ...(taken?.warnings ?? [])],
      content: { tree, entries, files: taken?.files, removed: [...removed, ...(taken?.removed ?? [])] },
    });
    const newSteps = stepsIn(judged.proposal).filter(({ path, to }) => touched.has(to ?? path));
    try {
      judged.proposal.warnings.push(
        ...(await uncommittedWarnings(site, judged, taken?.rearranged.length ? newSteps : [])),
      );
    } catch (error) {
      await deleteRefs(store, [proposalRef(judged.proposal.task_id)]);
      throw error;
    }
    return judged;
  }

  const options: IntakeOptions = {
    ...intakeOptions(workspace),
    verbatim: submission.verbatim,
    deletable: (path) => added.has(path),
    steps: owner_steps,
    // The offered call is judged to the end, so that it is sure to be accepted.
    async offer(steps, trial) {
      await deleteRefs(store, [proposalRef((await judge(trial)).proposal.task_id)]);
      const args = { ...submission, source: undefined };
      return source && "diff" in source ? offerRejectedPatch(store, { source, steps }, args) : [];
    },
  };
  const explain = async (error: unknown): Promise<never> => {
    const canBeOnDisk =
      source && !owner_steps?.length && at !== "work_tree" && (!revised || revised.state === "applied");
    throw canBeOnDisk ? await explainMismatch(error, site, source, view, revised) : error;
  };
  const taken =
    source || owner_steps?.length
      ? await takePatch(source, view, rulesOf(workspace, scopes), options).catch(explain)
      : undefined;

  const judged = await judge(taken);
  const { proposal } = judged;
  const title = given ?? taken?.subject ?? (revised && titleOf(db, revised));
  const task = {
    root: workspace.root,
    title: title ?? nameSome(writtenFiles(proposal).map(({ path }) => path)),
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
