import { randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { PatchgateError, required } from "../../base/errors.ts";
import { footprints, type Footprint } from "../../base/db/footprints.ts";
import { findProposal, startOf, type Proposal } from "../../base/db/proposals.ts";
import { findTask, tasks } from "../../base/db/tasks.ts";
import { openObjects } from "../../base/git/objects.ts";
import type { Context } from "../../workspaces/context.ts";
import { storeOf } from "../../workspaces/private-store.ts";
import type { Workspace } from "../../workspaces/workspace.ts";
import { takeInStep } from "../writes/checks.ts";
import { readFootprint, reconstructFiles } from "../writes/footprint.ts";
import { isInHead } from "../writes/history.ts";
import { withRepositoryLock } from "../writes/journal/lock.ts";
import { editedSinceApply, readProposalTargets } from "../writes/targets.ts";
import { draftWarnings, judgeCandidate } from "./candidate.ts";
import { enterProposal } from "./enter.ts";
import { latestRebase } from "./lineage.ts";
import { planOnCheckout, planOnHead, type RebasePlan, type RebaseSite } from "./rebase-plan.ts";
import { announce, saveProposal } from "./save.ts";
import type { At } from "./starting-point.ts";
import type { NewProposal } from "./summary.ts";
import { allows, requireAllowed, supersede, transition } from "./transitions.ts";

/**
 * A new proposal on today's HEAD, or on the checkout, which is the default for one that started there. The old one
 * keeps its verdict and approvals to itself. Repeating a rebase gives the same proposal.
 */
export async function rebaseProposal(context: Context, taskId: string, at?: At): Promise<NewProposal> {
  const { workspace, proposal } = await enterProposal(context, taskId);
  const target = at ?? (proposal.snapshot ? "work_tree" : "head");
  const rebased = await withRebaseSite(context, workspace, async (site) => {
    // A committed proposal can be carried over while HEAD lacks it: after a reset, or from another branch.
    const isElsewhere =
      proposal.state === "committed" && !(await isInHead(site.objects, site.store.repository, proposal));
    if (!isElsewhere) requireAllowed(proposal, "rebase");
    return rebase(site, taskId, target, []);
  });
  if (rebased.task_id !== taskId || target === "work_tree") return announce(context, rebased);
  throw new PatchgateError("INVALID_STATE_TRANSITION", `Proposal ${taskId} is on today's HEAD already.`, [
    "Validate or APPLY it as it is.",
    takeInStep(taskId),
  ]);
}

/** The proposal as it is on top of the checkout. `edited` names more untracked files to take in. */
export function rebaseOntoCheckout(
  context: Context,
  workspace: Workspace,
  taskId: string,
  edited: readonly string[],
): Promise<Proposal> {
  return withRebaseSite(context, workspace, (site) => rebase(site, taskId, "work_tree", edited));
}

/** The lock keeps APPLY and REVERT out, since a rebase can pass the applied state on. */
function withRebaseSite<T>(
  context: Context,
  workspace: Workspace,
  work: (site: RebaseSite) => Promise<T>,
): Promise<T> {
  return withRepositoryLock(context, workspace, async () => {
    const store = await storeOf(context, workspace);
    using objects = openObjects(store);
    return await work({ db: context.db, workspace, store, objects });
  });
}

async function rebase(
  site: RebaseSite,
  taskId: string,
  at: At,
  edited: readonly string[],
): Promise<Proposal> {
  const { db, workspace, store, objects } = site;
  const named = required(findProposal(db, taskId), `Proposal ${taskId}`);
  const latest = latestRebase(db, named);
  const old = allows(latest.state, "rebase") ? latest : named;
  const plan =
    at === "head"
      ? await planOnHead(site, old, named)
      : await planOnCheckout(site, old, edited, (ancestor, paths) =>
          rebase(site, ancestor.task_id, at, paths),
        );
  const earlier = tasks
    .all(db, { parent_id: old.task_id, kind: "rebase" })
    .flatMap(({ id }) => findProposal(db, id) ?? []);
  const same = [old, ...earlier.filter(({ state }) => allows(state, "rebase"))].find((other) =>
    isSame(other, plan),
  );
  if (same) return same;

  const { base, snapshot, tree } = plan;
  const warnings = [...plan.warnings, ...draftWarnings(old)];
  const task_id = randomUUID();
  const judged = await judgeCandidate(workspace, store, objects, {
    task_id,
    base,
    snapshot,
    warnings,
    scopes: old.scopes,
    repairs: [],
    content: { tree },
  });
  const footprint = old.state === "applied" ? await inheritFootprint(site, old, judged.proposal) : undefined;
  db.transaction(() => {
    const { title } = required(findTask(db, old.task_id), `Task ${old.task_id}`);
    saveProposal(db, judged, { root: workspace.root, kind: "rebase", title, parent_id: old.task_id });
    if (footprint) {
      footprints.put(db, footprint);
      transition(db, task_id, "apply");
    }
    // An applied proposal whose files are not the new one's stays open, since only it can take them out again.
    if (old.state === "applied" ? footprint : allows(old.state, "rebase")) supersede(db, old, task_id);
  });
  return footprint ? { ...judged.proposal, state: "applied" } : judged.proposal;
}

function isSame(proposal: Proposal, plan: RebasePlan): boolean {
  return (
    proposal.base === plan.base &&
    startOf(proposal) === startOf(plan) &&
    proposal.tree === plan.tree &&
    isDeepStrictEqual(proposal.snapshot?.mixed, plan.snapshot?.mixed)
  );
}

/** The rebased proposal is applied if the checkout holds it already. REVERT then needs what the old one found. */
async function inheritFootprint(
  { db, store }: RebaseSite,
  old: Proposal,
  rebased: Proposal,
): Promise<Footprint | undefined> {
  const { repository } = store;
  const disk = readProposalTargets(repository, rebased.files);
  if (rebased.base !== repository.head || (await editedSinceApply(db, repository, rebased, disk)).length > 0)
    return undefined;
  const { originals, folders } = readFootprint(db, old.task_id);
  const startedFrom = new Map(old.files.map(({ path, before }) => [path, before]));
  const alike = new Set(
    rebased.files.filter(({ path, before }) => startedFrom.get(path) === before).map(({ path }) => path),
  );
  const files = (await reconstructFiles(store, rebased.files, disk)).map((file) =>
    alike.has(file.path) ? { ...file, original: originals.get(file.path) } : file,
  );
  return { task_id: rebased.task_id, files, folders };
}
