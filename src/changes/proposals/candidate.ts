import { MODE, type Change } from "../../base/tree.ts";
import type { Continuation } from "../../base/db/changes.ts";
import { diffFromParent, diffTrees, findRenames, isOfFile, listChanges } from "../../base/git/diff.ts";
import type { Objects } from "../../base/git/objects.ts";
import { ownChanges } from "../../base/git/own-objects.ts";
import { treeish, type PrivateStore } from "../../base/git/private-store.ts";
import { readBranch } from "../../base/git/repository.ts";
import { contentOf, deleteRefs, importCommit, type CommitContent } from "../../base/git/store-commit.ts";
import type { Database } from "../../base/db/database.ts";
import { findTask } from "../../base/db/tasks.ts";
import type { OwnerStep } from "../../base/schemas/owner-step.ts";
import { NO_CHANGE } from "../../patch/policy.ts";
import { patchError } from "../../patch/problems.ts";
import { fatesOf, stepsOf, type Fates } from "../../patch/steps/rearrangement.ts";
import { separateSteps } from "../../patch/steps/separate.ts";
import {
  findProposal,
  proposalRef,
  startOf,
  type Proposal,
  type ProposalFile,
  type StoredProposal,
  type WrittenFile,
} from "../../base/db/proposals.ts";
import { rulesOf, type Workspace } from "../../workspaces/workspace.ts";
import { updateOmissions } from "./snapshot.ts";
import { inspectText } from "./warnings.ts";

interface Candidate extends Pick<Proposal, "task_id" | "base" | "scopes" | "repairs"> {
  /** What the change is judged against, in place of the base. */
  snapshot?: Proposal["snapshot"];
  content: CommitContent;
  /** Those that the tree does not show, such as what intake saw in the patch's text. */
  warnings?: Proposal["warnings"];
  /** The change that it is a revision of. Null begins a new one. */
  continues: Continuation | null;
  mayBeEmpty?: boolean;
  /** It differs from its start only by patches that intake has taken, so its diff is small enough to print unjudged. */
  isPatchOnly?: boolean;
  /** The steps of the revision that it builds on. */
  earlierSteps?: readonly OwnerStep[];
  /** The moves and deletes that are known, if there are more than those. Git is asked about any others. */
  fates?: Fates;
}

export interface Judged extends Pick<Candidate, "continues"> {
  proposal: Omit<StoredProposal, "change_id" | "revision" | "includes">;
  /** The diff that git prints to the candidate from the snapshot or else the base, once the steps are made. */
  patch: Buffer;
}

/** Up to here, one process lists and prints a patch sooner than two. Beyond, it is printed while it is judged. */
const FEW_FILES = 50;

/**
 * Every tree becomes a proposal here, whatever its source: it is committed to the private store, its deletes, moves and
 * new modes become owner steps, and the policy judges the rest of git's own diff. The caller saves the result with `appendRevision`.
 */
export async function judgeCandidate(
  workspace: Workspace,
  store: PrivateStore,
  objects: Objects,
  {
    content,
    warnings: given = [],
    snapshot = null,
    continues,
    mayBeEmpty,
    isPatchOnly,
    earlierSteps = [],
    fates,
    ...origin
  }: Candidate,
): Promise<Judged> {
  const ref = proposalRef(origin.task_id);
  const start = startOf({ ...origin, snapshot });
  const from = treeish(store.repository, start);
  const base = objects.tree(from);
  // Reading the base first turns one that git has pruned into a refusal that says so.
  await base.names("");
  const importing = importCommit(store, ref, start, content);
  const onBranch = readBranch(store.repository);
  await Promise.allSettled([importing, onBranch]);
  const { commit, tree } = await importing;
  try {
    const isSmall = isPatchOnly && (content.files?.length ?? 0) <= FEW_FILES;
    const printed = isSmall ? await diffFromParent(store, commit) : undefined;
    const listed =
      printed?.changes ?? (await listChanges({ git: store, from, to: commit, withFolders: true }));
    const net = listed.filter(isOfFile);
    if (net.length === 0 && !mayBeEmpty) throw patchError([NO_CHANGE]);
    const known = fates ?? fatesOf(earlierSteps);
    const judging = separateSteps(net, base, rulesOf(workspace, origin.scopes), {
      known,
      findMoves: () => findRenames(store, from, commit),
      isUncommitted: uncommittedIn(snapshot, earlierSteps),
    }).then((separated) =>
      separated.problems.length > 0 ? Promise.reject(patchError(separated.problems)) : separated,
    );
    const stepped = async (): Promise<string> => {
      // Most proposals have no step, and their diff is printed while they are judged.
      if (known.size === 0 && net.every(({ after, before }) => after?.mode === (before?.mode ?? MODE.file)))
        return from;
      const { rearranged } = await judging;
      return rearranged.length === 0
        ? from
        : (await importCommit(store, null, start, contentOf(rearranged))).tree;
    };
    const [{ steps }, warnings, { changes, patch }, branch] = await Promise.all([
      judging,
      judging.then((separated) => inspectText(separated.patch, base)),
      stepped().then((below) => (below === from && printed) || diffTrees(store, below, commit)),
      onBranch,
      ownChanges(store, { commit, tree }, listed),
    ]);
    const files = changes
      .filter(isOfFile)
      .flatMap(({ before, after, ...counted }): ProposalFile[] =>
        after ? [{ ...counted, mode: after.mode, before: before?.oid ?? null, after: after.oid }] : [],
      );
    const list = stepsOf(steps);
    const addsFiles = net.some(({ before }) => !before);
    const omissions = addsFiles ? await updateOmissions(workspace, store, objects.tree(tree), given) : given;
    const proposal: Judged["proposal"] = {
      ...origin,
      state: "proposed",
      snapshot,
      branch,
      candidate: commit,
      tree,
      committed: null,
      warnings: [...omissions, ...warnings],
      files,
      steps: list.length > 0 ? { list, files: net.map(writtenFile) } : null,
    };
    return { proposal, continues, patch };
  } catch (error) {
    await deleteRefs(store, [ref]);
    throw error;
  }
}

/** Tells which files hold the owner's uncommitted work. A step that was accepted before stays so when they edit its file. */
export function uncommittedIn(
  snapshot: Proposal["snapshot"],
  earlierSteps: readonly OwnerStep[],
): (path: string) => boolean {
  const paths = new Set(snapshot?.files.flatMap(({ path, status }) => (status === "deleted" ? [] : path)));
  for (const { path } of earlierSteps) paths.delete(path);
  return (path) => paths.has(path);
}

/** The revision that a running task builds on. */
export function revisionBelow(
  db: Database,
  taskId: string,
  continues: Continuation | null,
): Proposal | undefined {
  const parentId = continues && findTask(db, taskId)?.parent_id;
  return parentId ? findProposal(db, parentId) : undefined;
}

/** The paths in which two trees differ. */
export async function filesBetween(store: PrivateStore, from: string, to: string): Promise<WrittenFile[]> {
  return (await listChanges({ git: store, from, to })).map(writtenFile);
}

function writtenFile({ path, before, after }: Change): WrittenFile {
  const mode = (after ?? before)?.mode ?? MODE.file;
  const old_mode = before && before.mode !== mode && { old_mode: before.mode };
  return { path, mode, ...old_mode, before: before?.oid ?? null, after: after?.oid ?? null };
}

/** What only a patch's text showed. A proposal that is built from this one's tree would not find it again. */
export function draftWarnings(proposal: Proposal | undefined): Proposal["warnings"] {
  return proposal?.warnings.filter(({ rule }) => rule === "draft") ?? [];
}
