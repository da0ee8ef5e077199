import { MODE, type Change, type TreeView } from "../../base/tree.ts";
import { diffTrees, listChanges } from "../../base/git/diff.ts";
import type { Objects } from "../../base/git/objects.ts";
import { ownChanges } from "../../base/git/own-objects.ts";
import { treeish, type PrivateStore } from "../../base/git/private-store.ts";
import { readBranch } from "../../base/git/repository.ts";
import { deleteRefs, importCommit, type CommitContent } from "../../base/git/store-commit.ts";
import type { PathRules } from "../../patch/path-rules.ts";
import { enforcePolicy } from "../../patch/policy.ts";
import { proposalRef, startOf, type Proposal, type ProposalFile } from "../../base/db/proposals.ts";
import { rulesOf, type Workspace } from "../../workspaces/workspace.ts";
import { inspectText } from "./warnings.ts";

interface Candidate extends Pick<Proposal, "task_id" | "base" | "scopes" | "repairs"> {
  /** What the change is judged against, in place of the base. */
  snapshot?: Proposal["snapshot"];
  content: CommitContent;
  /** Those that the tree does not show, such as what intake saw in the patch's text. */
  warnings?: Proposal["warnings"];
}

export interface Judged {
  proposal: Proposal;
  /** The diff that git prints from the snapshot, or else the base, to the candidate. */
  patch: Buffer;
}

/**
 * Every tree becomes a proposal here, whatever its source: it is committed to the private store, and the policy judges
 * git's own diff. The caller saves the result with `insertProposal`.
 */
export async function judgeCandidate(
  workspace: Workspace,
  store: PrivateStore,
  objects: Objects,
  { content, warnings: given = [], snapshot = null, ...origin }: Candidate,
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
      listing.then((listed) => judge(listed.filter(isOfFile), base, rules)),
      onBranch,
      listing.then((listed) => ownChanges(store, { commit, tree }, listed)),
    ]);
    const files = changes.flatMap(({ before, after, ...counted }): ProposalFile[] =>
      after ? [{ ...counted, mode: after.mode, before: before?.oid ?? null, after: after.oid }] : [],
    );
    const proposal: Proposal = {
      ...origin,
      state: "proposed",
      snapshot,
      branch,
      superseded_by: null,
      candidate: commit,
      tree,
      committed: null,
      warnings: [...given, ...warnings],
      files,
    };
    return { proposal, patch };
  } catch (error) {
    await deleteRefs(store, [ref]);
    throw error;
  }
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
