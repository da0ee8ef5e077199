import { PatchgateError } from "../base/errors.ts";
import { operationStep } from "../base/next-step.ts";
import { treeish, type PrivateStore } from "../base/git/private-store.ts";
import { gitText } from "../base/git/run.ts";
import { writeStoreCommit } from "../base/git/store-commit.ts";
import { changes } from "../base/db/changes.ts";
import type { Database } from "../base/db/database.ts";
import { findProposal } from "../base/db/proposals.ts";
import { drivingRun } from "../base/db/runs.ts";
import { findTask } from "../base/db/tasks.ts";
import type { CommandTask } from "./command-files.ts";
import { refuseStashedFiles } from "./stashed.ts";

/** What is read. */
export interface ReadPlace {
  kind: "head" | "work_tree" | "proposal" | "commit";
  /** As results name it. */
  at: string;
  /** For the work tree, HEAD. Null when that is unborn. */
  commit: string | null;
  /** The commit at which a range starts. The other fields describe its end. */
  from?: string;
  /** The command whose files are read. */
  command?: CommandTask;
}

const WORK_TREE = /^work(ing)?[-_ ]?(tree|dir|directory|copy)$/i;
const TASK_ID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;

/** A name or an id, then any number of `~2` or `^`. There is no way to spell an option, a range or `commit:path`. */
const REVISION = /^[\p{L}\p{N}_@](?!.*\.\.)[\p{L}\p{N}_./@+#-]{0,250}(?:[~^]\d{0,6}){0,20}$/u;
const RANGE = /^(.*?)(\.{2,3})(.*)$/;

export async function findPlace(db: Database, store: PrivateStore, typed: string): Promise<ReadPlace> {
  const { repository } = store;
  const at = typed.trim();
  if (/^(head|unborn)?$/i.test(at)) return { kind: "head", at: "HEAD", commit: repository.head };
  if (WORK_TREE.test(at)) return { kind: "work_tree", at: "work_tree", commit: repository.head };
  if (TASK_ID.test(at)) return { kind: "proposal", at, ...(await filesOfTask(db, store, at)) };
  const verify = ["rev-parse", "--quiet", "--verify", "--end-of-options", `${at}^{commit}`];
  const commit = REVISION.test(at) && (await gitText(repository, verify, { accept: [1, 128] }));
  if (commit === repository.head) return { kind: "head", at, commit };
  if (commit) {
    await refuseStashedFiles(repository, commit, at);
    return { kind: "commit", at, commit };
  }
  throw new PatchgateError(
    "INVALID_ARGUMENT",
    `at: ${JSON.stringify(at.slice(0, 100))} names no commit of this repository.`,
    RANGE.test(at)
      ? "Only a log or a diff takes a range, and only one with two ends, such as main..HEAD."
      : "Give HEAD, work_tree, the whole task_id of a proposal or a command, or one commit id, branch or tag, such as main~2.",
  );
}

/** One place, or two as git writes them: `a..b` starts at `a`, and `a...b` where `b` left it. */
export async function findRange(db: Database, store: PrivateStore, typed: string): Promise<ReadPlace> {
  const at = typed.trim();
  const [, first, dots, last] = RANGE.exec(at) ?? [];
  if (first === undefined || last === undefined) return findPlace(db, store, at);
  const [start, end] = [await findPlace(db, store, first), await findPlace(db, store, last)];
  const refusal = (reason: string, hint: string): PatchgateError =>
    new PatchgateError("INVALID_ARGUMENT", `The range ${at} cannot be read: ${reason}.`, hint);
  if (start.kind === "work_tree" || (start.kind === "proposal" && end.kind === "work_tree")) {
    throw refusal("the work tree can only follow a commit", "Write it as main..work_tree.");
  }
  if (dots === "..") return { ...end, at, from: treeish(store.repository, start.commit) };
  const from =
    start.commit &&
    end.commit &&
    (await gitText(store, ["merge-base", start.commit, end.commit], { accept: [1] }));
  if (!from) throw refusal("its ends have no commit in common", "Use two dots to compare them as they are.");
  return { ...end, at, from };
}

async function filesOfTask(
  db: Database,
  store: PrivateStore,
  taskId: string,
): Promise<Pick<ReadPlace, "commit" | "command">> {
  const id = changes.first(db, { id: taskId })?.current_id ?? taskId;
  const found = findTask(db, id);
  const task = found?.root === store.repository.root ? found : undefined;
  const command = task?.kind === "job" && id === taskId ? task : undefined;
  const proposal = task && findProposal(db, id);
  if (proposal) return { commit: proposal.candidate, command };
  const run = command && drivingRun(db, id);
  if (command && run?.kind === "command") {
    const { commit } = run.spec;
    const { tree } = command.data;
    return {
      commit: tree === undefined ? commit : (await writeStoreCommit(store, null, commit, { tree })).commit,
      command,
    };
  }
  throw new PatchgateError("UNKNOWN_TASK", `This workspace has no proposal ${taskId}.`, [
    "A task that is still running has no proposal yet.",
    operationStep("list_tasks", {}, "see the ids"),
  ]);
}
