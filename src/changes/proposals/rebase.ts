import { randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { PatchgateError } from "../../base/errors.ts";
import { overtakeApprovals } from "../../base/db/approvals.ts";
import { footprints } from "../../base/db/footprints.ts";
import {
  appliedRevision,
  findProposal,
  revisionsOf,
  startOf,
  workOf,
  writtenFiles,
  type Proposal,
} from "../../base/db/proposals.ts";
import type { Task } from "../../base/db/tasks.ts";
import { openObjects } from "../../base/git/objects.ts";
import { treeish } from "../../base/git/private-store.ts";
import type { Context } from "../../workspaces/context.ts";
import { storeOf } from "../../workspaces/private-store.ts";
import { footprintFor } from "../writes/footprint.ts";
import { hasLanded } from "../writes/history.ts";
import { withRepositoryLock } from "../writes/journal/lock.ts";
import { editedSinceApply } from "../writes/targets.ts";
import { draftWarnings, filesBetween, judgeCandidate } from "./candidate.ts";
import { carryToCheckout, carryToHead, type Carried } from "./carry.ts";
import { enterProposal, requireProposal } from "./enter.ts";
import { announce, saveProposal } from "./save.ts";
import { LEFT_OUT_BY_COMMAND, type Site } from "./snapshot.ts";
import { placeOf, type Place } from "./starting-point.ts";
import type { NewProposal } from "./summary.ts";
import { allows, passOnApplied, requireAllowed } from "./transitions.ts";

/**
 * A new revision on today's HEAD, or on the checkout, which is the default for one that started there. The old one
 * keeps its verdict and approvals to itself. Repeating a rebase gives the same revision.
 */
export async function rebaseProposal(context: Context, taskId: string, place: Place): Promise<NewProposal> {
  const { db } = context;
  const { workspace, task, proposal: named } = await enterProposal(context, taskId);
  const { at = named.snapshot ? "work_tree" : "head", only } = placeOf(workspace, place);
  // The lock keeps APPLY and REVERT out, since a rebase can pass the applied state on.
  const rebased = await withRepositoryLock(context, workspace, async () => {
    const proposal = requireProposal(context, task);
    const store = await storeOf(context, workspace);
    using objects = openObjects(store);
    const site = { db, workspace, store, objects };
    // A committed proposal can be carried over while HEAD lacks it: after a reset, or from another branch.
    if (proposal.state !== "committed" || (await hasLanded(store, proposal)))
      requireAllowed(proposal, "rebase");
    const carried =
      at === "head" ? await carryToHead(site, proposal) : await carryToCheckout(site, proposal, { only });
    if (at === "head" && isSame(proposal, carried)) throw onHeadAlready(taskId);
    return await record(site, task, proposal, carried);
  });
  return announce(context, rebased);
}

async function record(site: Site, task: Task, old: Proposal, carried: Carried): Promise<Proposal> {
  const { db, workspace, store, objects } = site;
  const { base, snapshot, tree, includes } = carried;
  const inherited = await inheritedFrom(site, old, carried);
  const same = revisionsOf(db, old)
    .filter((other) => other.revision >= old.revision && other.tree === tree && workOf(other) === workOf(old))
    .filter(({ state }) => allows(state, "rebase") && (state === "applied") === (inherited !== undefined))
    .flatMap(({ task_id }) => findProposal(db, task_id) ?? [])
    .findLast((other) => isSame(other, carried));
  if (same) return same;

  const judged = await judgeCandidate(workspace, store, objects, {
    task_id: randomUUID(),
    continues: { change_id: old.change_id, includes },
    base,
    snapshot,
    warnings: [
      ...carried.warnings,
      ...draftWarnings(old),
      ...old.warnings.filter(({ rule }) => rule === LEFT_OUT_BY_COMMAND),
    ],
    scopes: old.scopes,
    repairs: [],
    earlierSteps: carried.steps,
    content: { tree },
    // The owner has edited all of its lines. It can still be validated and committed.
    mayBeEmpty: inherited !== undefined && snapshot !== null,
  });
  const { task_id } = judged.proposal;
  const footprint = inherited && (await footprintFor(db, store, inherited, writtenFiles(judged.proposal)));
  return db.transaction(() => {
    const origin = {
      root: workspace.root,
      kind: "rebase",
      title: task.title,
      parent_id: old.task_id,
    } as const;
    const saved = saveProposal(db, judged, origin, { isCurrent: !inherited });
    overtakeApprovals(db, { task_id: old.task_id });
    if (!inherited || !footprint) return saved;
    footprints.put(db, { ...footprint, task_id });
    return passOnApplied(db, inherited, saved);
  });
}

/** The applied revision whose place the rebase takes: it is the same work, and the checkout holds the rebase's files. */
async function inheritedFrom(
  { db, store }: Site,
  old: Proposal,
  carried: Carried,
): Promise<Proposal | undefined> {
  const { repository } = store;
  const applied = appliedRevision(db, old);
  if (!applied || workOf(applied) !== workOf(old) || carried.base !== repository.head) return undefined;
  const files = await filesBetween(store, treeish(repository, startOf(carried)), carried.tree);
  return (await editedSinceApply(db, repository, { task_id: "", files })).length === 0 ? applied : undefined;
}

function isSame(proposal: Proposal, carried: Carried): boolean {
  return (
    proposal.base === carried.base &&
    proposal.tree === carried.tree &&
    isDeepStrictEqual(proposal.snapshot, carried.snapshot)
  );
}

function onHeadAlready(taskId: string): PatchgateError {
  return new PatchgateError(
    "INVALID_STATE_TRANSITION",
    `Proposal ${taskId} is on today's HEAD already.`,
    'Validate or APPLY it as it is. To build it on uncommitted changes, rebase it at "work_tree".',
  );
}
