import { requireApproval, spendApproval } from "../approvals/requests.ts";
import type { PatchgateError } from "../../base/errors.ts";
import { nameSome } from "../../base/page.ts";
import type { Database } from "../../base/db/database.ts";
import { stepsIn, writtenFiles, type Proposal, type WrittenFile } from "../../base/db/proposals.ts";
import { removal } from "../../base/git/filters.ts";
import { openObjects } from "../../base/git/objects.ts";
import type { Repository } from "../../base/git/repository.ts";
import type { Status } from "../../base/git/status.ts";
import { enterTask, requireProposal } from "../proposals/enter.ts";
import {
  baseMoved,
  refusePaths,
  requireNoOperation,
  requireWord,
  requireWritable,
} from "../proposals/gates.ts";
import { changedPathsField, revisionFields } from "../proposals/summary.ts";
import { requireAllowed, transition } from "../proposals/transitions.ts";
import type { Context } from "../../workspaces/context.ts";
import { approvalContent, readStableStatus, takeInStep, uncommittedPaths, UNSTAGE } from "./checks.ts";
import { bytesIn, type OnDisk } from "./disk.ts";
import { readFootprint, restorations } from "./footprint.ts";
import { keepHiddenLines } from "./hidden-lines.ts";
import { isStanding, targetsCommitted } from "./history.ts";
import { updateUserIndex } from "./journal/update-index.ts";
import { withRepositoryLock } from "./journal/lock.ts";
import { replaceFiles } from "./journal/replace.ts";
import { awayFromStart, editedSinceApply, pathsOf, readProposalTargets } from "./targets.ts";
import { strayFiles } from "./steps.ts";
import { type OwnerStep } from "../../base/schemas/owner-step.ts";

export interface Reverted extends Pick<Proposal, "change_id" | "revision"> {
  patch_task_id: string;
  reverted: true;
  changed_paths: string[];
  warning?: string;
}

/** Gives back the exact bytes that APPLY replaced. Edits and commits that touch other files do not stand in the way. */
export async function revertProposal(
  context: Context,
  taskId: string,
  confirmation: string,
): Promise<Reverted> {
  const { db } = context;
  const { workspace, task } = await enterTask(context, taskId);
  requireWord("REVERT", confirmation);
  requireWritable(workspace);
  return withRepositoryLock(context, workspace, async (lock) => {
    const proposal = requireProposal(context, task);
    const result = {
      patch_task_id: taskId,
      ...revisionFields(proposal),
      reverted: true as const,
      ...changedPathsField(proposal),
    };
    const store = await lock.open();
    const { repository } = store;
    if (proposal.state === "reverted") {
      const away = await awayFromStart(repository, writtenFiles(proposal));
      return {
        ...result,
        ...warnOf(away, "It was reverted earlier. These files have changed since, and stay so"),
      };
    }
    // A commit on another branch stays, so only the checkout tells whether the REVERT has been done.
    const { committed } = proposal;
    const staysCommitted = committed?.route === "branch" && (await isStanding(repository, committed));
    if (
      staysCommitted &&
      wasApplied(db, proposal) &&
      (await awayFromStart(repository, writtenFiles(proposal))).length === 0
    )
      return result;
    using objects = openObjects(store);
    const isOvertaken = await targetsCommitted(objects, repository, proposal);
    if (!(await isLeftOver(db, repository, proposal, isOvertaken))) requireAllowed(proposal, "revert");
    if (isOvertaken) throw overtaken(repository, proposal);
    requireNoOperation(repository);
    const write = await lock.begin(repository, "REVERT", taskId);
    const uncommitted = new Set(uncommittedPaths(proposal));
    const status = await requireUnstaged(repository, proposal);
    const disk = readProposalTargets(repository, writtenFiles(proposal));
    const files = await filesToRestore(db, repository, proposal, disk);
    const content = approvalContent(proposal);
    const approval = requireApproval(context, workspace, {
      action: "REVERT",
      root: write.root,
      task_id: taskId,
      content,
    });

    const footprint = readFootprint(db, taskId);
    const restored = await restorations(objects, write.root, files, footprint, disk);
    const unchanged = new Set(
      restored.filter(({ from, to }, at) => from && to?.equals(from) && !files[at]?.old_mode),
    );
    // A file that goes back to its old path with the same bytes loses nothing.
    const bytes = new Map(restored.map(({ path, to }) => [path, to]));
    const isKept = ({ path, to = "" }: OwnerStep): boolean =>
      bytes.get(path)?.equals(bytesIn(disk, to) ?? Buffer.alloc(0)) === true;
    const movedBack = new Set(stepsIn(proposal).flatMap((step) => (isKept(step) ? step.to : [])));
    const replacements = await keepHiddenLines(
      store,
      write.scratch,
      restored.filter((replacement) => !unchanged.has(replacement)),
      new Map(
        files
          .filter(({ path, before, after }) => before !== after && !movedBack.has(path))
          .map(({ path, mode, before, after }) => [path, { mode, from: after, to: before }]),
      ),
    );
    // Git would show a file that is gone as deleted, while the index still intends to add it.
    const intended = new Set(status.intended);
    const gone = replacements.filter(({ path, to }) => to === null && intended.has(path));
    await updateUserIndex(
      write,
      repository,
      gone.map(({ path }) => removal(path, proposal.tree)),
    );
    await replaceFiles(write, repository, { replacements, folders: footprint.folders, uncommitted }, () => {
      if (!staysCommitted) transition(db, taskId, "revert");
      spendApproval(db, approval);
    });
    return {
      ...result,
      ...warnOf(pathsOf([...unchanged]), "These files held the change before the APPLY, and stay so"),
    };
  });
}

export async function requireUnstaged(repository: Repository, proposal: Proposal): Promise<Status> {
  const uncommitted = new Set(uncommittedPaths(proposal));
  const status = await readStableStatus(repository);
  const staged = pathsOf(writtenFiles(proposal)).filter(
    (path) => status.staged.has(path) && !uncommitted.has(path),
  );
  refusePaths("INDEX_DIRTY", staged, "Changes are staged", UNSTAGE);
  return status;
}

/** Throws what a REVERT of an applied proposal is sure to meet, as the history and the files are now. */
export async function requireRevertible(
  db: Database,
  repository: Repository,
  proposal: Proposal,
): Promise<void> {
  using objects = openObjects(repository);
  if (await targetsCommitted(objects, repository, proposal)) throw overtaken(repository, proposal);
  await filesToRestore(db, repository, proposal, readProposalTargets(repository, writtenFiles(proposal)));
}

function overtaken({ head }: Repository, { base }: Proposal): PatchgateError {
  const hint =
    "A commit since then changed its files. Undo that with `git revert`, and discard the proposal.";
  return baseMoved(base, head, hint);
}

/**
 * Whether a committed proposal is to be judged as an applied one: its files are uncommitted changes still, after a
 * COMMIT to a branch or a `git reset`, or it was the owner who committed them.
 */
export async function isLeftOver(
  db: Database,
  repository: Repository,
  proposal: Proposal,
  isOvertaken: boolean,
): Promise<boolean> {
  if (proposal.state !== "committed") return false;
  if (isOvertaken) return proposal.committed?.route === "hand";
  return wasApplied(db, proposal) && (await editedSinceApply(db, repository, proposal)).length === 0;
}

function wasApplied(db: Database, { task_id }: Proposal): boolean {
  return readFootprint(db, task_id).originals.size > 0;
}

/** Refuses if any file holds an edit of the owner's. One that they have restored already is no edit, and is left out. */
async function filesToRestore(
  db: Database,
  repository: Repository,
  proposal: Proposal,
  disk: Map<string, OnDisk>,
): Promise<WrittenFile[]> {
  const { task_id } = proposal;
  const edited = new Set(await editedSinceApply(db, repository, proposal, disk));
  const changed = writtenFiles(proposal).filter(({ path }) => edited.has(path));
  refusePaths(
    "WORKTREE_DIRTY",
    await awayFromStart(repository, changed, disk),
    "These files were edited since the APPLY",
    [
      "Nothing was overwritten. Undo those edits first, or keep them and discard the proposal.",
      takeInStep(task_id),
    ],
  );
  refusePaths(
    "WORKTREE_DIRTY",
    strayFiles(repository.root, writtenFiles(proposal), "before"),
    "These lie in a folder that must become a file again",
    "Nothing was overwritten. Move or remove them, then try again.",
  );
  return writtenFiles(proposal).filter(({ path }) => !edited.has(path));
}

function warnOf(paths: readonly string[], what: string): { warning?: string } {
  return paths.length > 0 ? { warning: `${what}: ${nameSome(paths)}.` } : {};
}
