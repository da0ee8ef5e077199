import { debug } from "../../base/debug.ts";
import type { Database } from "../../base/db/database.ts";
import { journal } from "../../base/db/journal.ts";
import {
  appliedProposals,
  findOutline,
  writtenFiles,
  type CommitRecord,
  type Proposal,
} from "../../base/db/proposals.ts";
import { openObjects, type Objects } from "../../base/git/objects.ts";
import { openRepository, readBranch, type Repository } from "../../base/git/repository.ts";
import { gitText } from "../../base/git/run.ts";
import { transition } from "./transitions.ts";
import { hasSide } from "../writes/history.ts";

/** For each proposal that stays applied while HEAD moves on, the HEAD whose history is known to lack it. */
const searched = new Map<string, string | null>();

/** Closes each applied proposal that the owner has committed with git. A failure leaves that to a later call. */
export async function noticeHandCommits(
  db: Database,
  workspaces: readonly { root: string }[],
): Promise<void> {
  for (const { root } of workspaces) {
    const applied = appliedProposals(db, root);
    if (applied.length === 0) continue;
    await closeCommitted(db, root, applied).catch((error: unknown) =>
      debug("Commits by hand could not be looked for", error),
    );
  }
}

async function closeCommitted(db: Database, root: string, applied: Proposal[]): Promise<void> {
  const repository = await openRepository(root);
  const { head } = repository;
  for (const proposal of applied.filter(
    ({ task_id, base }) => base !== head && searched.get(task_id) !== head,
  )) {
    using objects = openObjects(repository);
    const commit = await findHandCommit(repository, objects, proposal);
    if (!commit) {
      searched.set(proposal.task_id, head);
      continue;
    }
    const branch = await readBranch(repository);
    db.transaction(() => {
      // A COMMIT that is under way has moved the branch before it is recorded.
      if (journal.first(db, { root })?.intent || findOutline(db, proposal.task_id)?.state !== "applied")
        return;
      transition(db, proposal.task_id, "commit", { ...commit, branch });
    });
  }
}

/** The oldest commit after the base, in the history of HEAD or of `otherTips`, in which every file is as the proposal has it. */
export async function findHandCommit(
  repository: Repository,
  objects: Objects,
  proposal: Pick<Proposal, "base" | "files" | "steps">,
  otherTips: string[] = [],
): Promise<CommitRecord | undefined> {
  const { base } = proposal;
  const files = writtenFiles(proposal);
  if (files.length === 0) return undefined;
  const range = [...otherTips, ...(repository.head ? [repository.head] : []), ...(base ? [`^${base}`] : [])];
  const commits = await gitText(repository, ["rev-list", "--reverse", "--topo-order", "--stdin", ...range], {
    input: ["--", ...files.map(({ path }) => path), ""].join("\n"),
  });
  for (const commit of commits.split("\n").filter(Boolean)) {
    const tree = objects.tree(commit);
    if ((await Promise.all(files.map((file) => hasSide(tree, file, "after")))).includes(false)) continue;
    const [header = ""] = (await objects.blob(commit)).toString().split("\n\n", 1);
    return {
      commit_sha: commit,
      signed: /^gpgsig/m.test(header),
      hooks_ran: false,
      branch: null,
      route: "hand",
    };
  }
  return undefined;
}
