import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { spendApproval } from "../../approvals/requests.ts";
import { messageOf, PatchgateError } from "../../../base/errors.ts";
import { findProposal, startOf, type CommitRecord, type Proposal } from "../../../base/db/proposals.ts";
import type { IndexEntry } from "../../../base/git/filters.ts";
import { holdsIndexLock, lockIndex } from "../../../base/git/index-lock.ts";
import { openPrivateStore, treeish, type PrivateStore } from "../../../base/git/private-store.ts";
import { openRepository, readBranch, type Repository } from "../../../base/git/repository.ts";
import { GitError, gitFields, gitText, runGit } from "../../../base/git/run.ts";
import { baseMoved } from "../../proposals/gates.ts";
import { transition } from "../../proposals/transitions.ts";
import { branchMoved } from "../free-branch.ts";
import { committedEntries } from "../plan.ts";
import { deliverCommit } from "./objects.ts";
import { updateUserIndex } from "./update-index.ts";
import type { Write } from "./write.ts";

export interface BranchMove {
  commit: CommitRecord;
  /** Where the ref must still be. Null for a branch that must not exist yet. */
  from: string | null;
  subject: string;
}

/** Moves HEAD, or a branch that is not checked out, by compare-and-swap. With HEAD, the index comes along. */
export async function moveBranch(
  write: Write,
  lockedStore: PrivateStore,
  proposal: Proposal,
  move: BranchMove,
): Promise<void> {
  const { commit } = move;
  // From here on the deadline must not cut off what follows the move.
  const store = { ...lockedStore, repository: { ...lockedStore.repository, signal: undefined } };
  write.record({ commit });
  await updateRef(write, store.repository, move);
  try {
    await deliverCommit(write, store, commit.commit_sha, proposal.base);
    if (commit.route === "checkout")
      await updateUserIndex(write, store.repository, await committedEntries(store, proposal));
  } catch (cause) {
    throw new PatchgateError(
      "COMMIT_FAILED",
      `The commit ${commit.commit_sha} was made, but the checkout could not follow it: ${messageOf(cause)}`,
      "Remove the cause, then try again. It finishes this commit and makes no second one.",
      {},
      { cause },
    );
  }
  markCommitted(write, commit);
}

async function updateRef(
  write: Write,
  repository: Repository,
  { commit, from, subject }: BranchMove,
): Promise<void> {
  const { commit_sha, route, branch } = commit;
  const ref = route === "branch" ? `refs/heads/${branch}` : "HEAD";
  try {
    await write.git(repository, ["update-ref", "-m", `commit (patchgate): ${subject}`, "--stdin"], {
      // Without the closing `commit`, git aborts: a caller that dies while sending changes nothing.
      input: `start\nupdate ${ref} ${commit_sha} ${from ?? "0".repeat(commit_sha.length)}\ncommit\n`,
      config: ["core.filesRefLockTimeout=2000", "reftable.lockTimeout=2000"],
    });
  } catch (error) {
    const now =
      (await gitText(repository, ["rev-parse", "--quiet", "--verify", ref], { accept: [1] })) || null;
    if (now === commit_sha) return;
    write.record({ commit: undefined });
    if (now !== from)
      throw route === "branch" ? branchMoved(String(branch), now, from) : baseMoved(from, now);
    if (!(error instanceof GitError && /\.lock|cannot lock references/.test(error.stderr))) throw error;
    const message = `The branch is locked: ${error.stderr.split("\n")[0]}`;
    const hint = "Let that git command finish, then try again. No file has changed.";
    throw new PatchgateError("REPOSITORY_BUSY", message, hint, {}, { cause: error });
  }
}

/** After a crash: if the branch has moved, the commit stands and the rest is finished. Otherwise there was none. */
export async function resumeCommit(write: Write, waitMs: number): Promise<void> {
  const { commit, task_id, git_dir, token } = write.intent;
  const proposal = findProposal(write.context.db, task_id);
  if (!commit || !proposal) return write.record({ commit: undefined });
  const repository = await openRepository(write.root);
  const store = await openPrivateStore(write.context.stateDir, repository);
  await removeStrandedRefLocks(repository, commit);
  if (!(await isOnSomeBranch(repository, commit.commit_sha))) return write.record({ commit: undefined });
  await deliverCommit(write, store, commit.commit_sha, proposal.base);
  if (commit.route === "checkout" && repository.head === commit.commit_sha) {
    const stayedLocked = holdsIndexLock(git_dir, token);
    await lockIndex(git_dir, token, waitMs);
    const entries = await committedEntries(store, proposal);
    await updateUserIndex(
      write,
      repository,
      stayedLocked ? entries : await withoutRestaged(store, proposal, entries),
    );
  }
  markCommitted(write, commit);
}

/** The user may have removed our lock and staged something. Only entries that are still the base's or the snapshot's move on. */
async function withoutRestaged(
  store: PrivateStore,
  proposal: Proposal,
  entries: IndexEntry[],
): Promise<IndexEntry[]> {
  const { repository } = store;
  const stagedSince = async (commit: string | null): Promise<Set<string>> => {
    const args = [
      "diff-index",
      "--cached",
      "--ita-invisible-in-index",
      "--name-only",
      "-z",
      treeish(repository, commit),
    ];
    return new Set(
      await gitFields(repository, args, { env: { GIT_OBJECT_DIRECTORY: join(store.gitDir, "objects") } }),
    );
  };
  const [sinceBase, sinceStart] = await Promise.all([
    stagedSince(proposal.base),
    stagedSince(startOf(proposal)),
  ]);
  return entries.filter(({ path }) => !sinceBase.has(path) || !sinceStart.has(path));
}

async function isOnSomeBranch(repository: Repository, commit: string): Promise<boolean> {
  const reachable = ["--branches", ...(repository.head === null ? [] : [repository.head])];
  const { stdout, exitCode } = await runGit(repository, ["rev-list", "-1", commit, "--not", ...reachable], {
    accept: [128], // Git has pruned the commit.
  });
  return exitCode === 0 && stdout.length === 0;
}

/** A ref's lock holds the id that it is moving to. If that is our commit, git was killed while it worked for us. */
async function removeStrandedRefLocks(repository: Repository, commit: CommitRecord): Promise<void> {
  const branch = commit.branch ?? (await readBranch(repository));
  const headLock = join(repository.gitDir, "HEAD.lock");
  const lock = branch === null ? headLock : join(repository.commonDir, "refs", "heads", `${branch}.lock`);
  if (!existsSync(lock) || readFileSync(lock, "latin1").trim() !== commit.commit_sha) return;
  // Git locks HEAD before the branch that it names, so that lock is ours too.
  for (const file of commit.route === "checkout" ? [headLock, lock] : [lock]) rmSync(file, { force: true });
}

function markCommitted(write: Write, committed: CommitRecord): void {
  const { db } = write.context;
  const { task_id, approval_id } = write.intent;
  write.record({ done: true }, () => {
    transition(db, task_id, "commit", committed);
    spendApproval(db, approval_id);
  });
}
