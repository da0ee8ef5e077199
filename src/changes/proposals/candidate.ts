import { MODE, type Change, type TreeView } from "../../base/tree.ts";
import type { Continuation } from "../../base/db/changes.ts";
import { countChanges, diffTrees, listChanges, type CountedChange } from "../../base/git/diff.ts";
import type { Objects } from "../../base/git/objects.ts";
import { ownChanges } from "../../base/git/own-objects.ts";
import { treeish, type PrivateStore } from "../../base/git/private-store.ts";
import { readBranch } from "../../base/git/repository.ts";
import { deleteRefs, importCommit, type CommitContent } from "../../base/git/store-commit.ts";
import type { PathRules } from "../../patch/path-rules.ts";
import { enforcePolicy } from "../../patch/policy.ts";
import {
  proposalRef,
  startOf,
  type Proposal,
  type ProposalFile,
  type StoredProposal,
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
}

export interface Judged extends Pick<Candidate, "continues"> {
  proposal: Omit<StoredProposal, "change_id" | "revision" | "includes">;
  /** The diff that git prints from the snapshot, or else the base, to the candidate. */
  patch: Buffer;
}

/**
 * Every tree becomes a proposal here, whatever its source: it is committed to the private store, and the policy judges
 * git's own diff. The caller saves the result with `appendRevision`.
 */
export async function judgeCandidate(
  workspace: Workspace,
  store: PrivateStore,
  objects: Objects,
  { content, warnings: given = [], snapshot = null, continues, mayBeEmpty, ...origin }: Candidate,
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
    // Git lists the changes far sooner than it prints them, so they are judged meanwhile.
    const listing = listChanges({ git: store, from, to: commit, withFolders: true });
    const rules = rulesOf(workspace, origin.scopes);
    const [{ changes, patch }, warnings, branch] = await Promise.all([
      diffTrees(store, from, commit),
      listing.then((listed) =>
        mayBeEmpty && listed.length === 0 ? [] : judge(listed.filter(isOfFile), base, rules),
      ),
      onBranch,
      listing.then((listed) => ownChanges(store, { commit, tree }, listed)),
    ]);
    const files = filesOf(changes);
    const addsFiles = files.some(({ before }) => before === null);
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
    };
    return { proposal, continues, patch };
  } catch (error) {
    await deleteRefs(store, [ref]);
    throw error;
  }
}

/** The files of the patch that leads from one tree to another. */
export async function filesBetween(store: PrivateStore, from: string, to: string): Promise<ProposalFile[]> {
  return filesOf(await countChanges(store, from, to));
}

function filesOf(changes: readonly CountedChange[]): ProposalFile[] {
  return changes.flatMap(({ before, after, ...counted }) =>
    after ? [{ ...counted, mode: after.mode, before: before?.oid ?? null, after: after.oid }] : [],
  );
}

/** What only a patch's text showed. A proposal that is built from this one's tree would not find it again. */
export function draftWarnings(proposal: Proposal | undefined): Proposal["warnings"] {
  return proposal?.warnings.filter(({ rule }) => rule === "draft") ?? [];
}

/** Git lists a file that takes the place of a folder as two changes. */
function isOfFile({ before, after }: Change): boolean {
  return (after ?? before)?.mode !== MODE.folder;
}

/** Throws the policy's refusal, or gives the warnings. */
async function judge(changes: Change[], base: TreeView, rules: PathRules): Promise<Proposal["warnings"]> {
  await enforcePolicy(changes, base, rules);
  return inspectText(changes, base);
}
