import { existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { ownerStep } from "../../../base/next-step.ts";
import { pollUntil } from "../../../base/poll.ts";
import { shellCommand } from "../../../base/shell.ts";
import { changedBetween } from "../../../base/git/diff.ts";
import { tempPrefix, unlockIndex } from "../../../base/git/index-lock.ts";
import { treeish } from "../../../base/git/private-store.ts";
import { findRepository } from "../../../base/git/repository.ts";
import { collectGroup } from "../../../base/process/group.ts";
import { isAlive } from "../../../base/process/identity.ts";
import { journal } from "../../../base/db/journal.ts";
import { record } from "../../../base/db/ledger.ts";
import { refusePaths } from "../../proposals/gates.ts";
import { removeTree } from "../../../worktree/files.ts";
import { resumeCommit } from "./branch.ts";
import { conflictingPaths, removeTemporaryFiles, shelvedCopies, shelveOldFiles, undoSwaps } from "./swap.ts";
import type { Write } from "./write.ts";

const CHILD_GRACE_MS = 2000;
const COPIES_OFFERED = 10;

/** Recovers the write of a process that died, and says so to the caller and in the ledger. */
export async function recover(write: Write, waitMs: number): Promise<void> {
  const { child, action, task_id, git_dir, token } = write.intent;
  if (child && !(await pollUntil(() => !isAlive(child), CHILD_GRACE_MS))) await collectGroup(child);
  removeGitTemporaries(git_dir, token);
  const outcome = await finishOrUndo(write, waitMs);
  const message = `An interrupted ${action} of proposal ${task_id} was ${outcome}.`;
  const { db, call } = write.context;
  call.recovered.push(message);
  record(db, { client: call.client, action: "recover", root: write.root, task_id, outcome, message });
}

async function finishOrUndo(write: Write, waitMs: number): Promise<string> {
  if (!write.intent.done && (await committedByUser(write))) {
    await abandon(write);
    return "left as it is, because its files have been committed since";
  }
  if (!write.intent.done && write.intent.commit) {
    await resumeCommit(write, waitMs).catch(async (error: unknown) => {
      await tidy(write);
      throw error;
    });
  }
  await settle(write);
  return write.intent.done ? "finished" : "undone";
}

/** Undoing would then turn the checkout against the user's own commit. */
async function committedByUser({ root, intent }: Write): Promise<boolean> {
  if (intent.swaps.length === 0) return false;
  const repository = await findRepository(root);
  if ("reason" in repository || repository.head === intent.head) return false;
  const [then, now] = [treeish(repository, intent.head), treeish(repository, repository.head)];
  const changed = new Set(await changedBetween(repository, then, now).catch(() => []));
  return intent.swaps.some(({ path }) => changed.has(path));
}

/**
 * Ends a write, whether it succeeded, failed or was interrupted: what is not recorded as done is undone.
 * Every step can be repeated, so a crash or failure in here is recovered by coming here again.
 */
export async function settle(write: Write): Promise<void> {
  const { done, commit, git_dir, token } = write.intent;
  try {
    if (!done) await undo(write);
    // The branch may have moved. Only `resumeCommit` can tell, so the intent stays for the next call.
    if (!done && commit) await tidy(write);
    else await abandon(write);
  } catch (error) {
    // A write that took effect is a success, even if its temporary files must wait for the next call.
    if (!done) throw error;
  } finally {
    unlockIndex(git_dir, token);
  }
}

async function undo(write: Write): Promise<void> {
  const conflicts = conflictingPaths(write).filter((path) => write.swapped?.has(path) ?? true);
  if (conflicts.length === 0) return undoSwaps(write);
  shelveOldFiles(write);
  await tidy(write);
  refusePaths(
    "APPLY_RECOVERY_CONFLICT",
    conflicts,
    `The ${write.intent.action} of proposal ${write.intent.task_id} was interrupted, and nothing was overwritten because these files have changed since`,
    [
      "Copy your edits aside, give the files the bytes that they had before, and try again. `git restore` does that for a file that was unmodified, and a new one is deleted. To keep every file as it is now, discard the proposal.",
      ...shelvedCopies(write, conflicts.slice(0, COPIES_OFFERED)).map(({ shelved, target }) =>
        ownerStep(shellCommand(["cp", shelved, target]), "bring back its earlier bytes"),
      ),
    ],
  );
}

/** Closes the journal and leaves the targets as they are. */
export async function abandon(write: Write): Promise<void> {
  await tidy(write);
  journal.update(write.context.db, { intent: null }, { root: write.root });
  // The caller need not wait for this. `patchgate gc` removes what a crash leaves.
  setImmediate(() => void removeTree(write.scratch).catch(() => undefined));
}

async function tidy(write: Write): Promise<void> {
  const { git_dir, token } = write.intent;
  try {
    removeGitTemporaries(git_dir, token);
    await removeTemporaryFiles(write);
  } finally {
    unlockIndex(git_dir, token);
  }
}

function removeGitTemporaries(gitDir: string, token: string): void {
  for (const name of existsSync(gitDir) ? readdirSync(gitDir) : []) {
    const file = join(gitDir, name);
    if (file.startsWith(tempPrefix(gitDir, token))) rmSync(file, { force: true });
  }
}
