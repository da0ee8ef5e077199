import { nameSome } from "../../../base/page.ts";
import { realPath } from "../../../base/paths.ts";
import { openObjects } from "../../../base/git/objects.ts";
import { treeish } from "../../../base/git/private-store.ts";
import { diffFromText, takePatch } from "../../../patch/intake.ts";
import { footprints } from "../../../base/db/footprints.ts";
import { findOutline } from "../../../base/db/proposals.ts";
import { findTask, insertTask, type TaskOrigin } from "../../../base/db/tasks.ts";
import type { Context } from "../../../workspaces/context.ts";
import { storeOf } from "../../../workspaces/private-store.ts";
import { workspaceAt } from "../../../workspaces/registry.ts";
import { rulesOf, type Workspace } from "../../../workspaces/workspace.ts";
import { judgeCandidate } from "../../../changes/proposals/candidate.ts";
import { appendRevision } from "../../../changes/proposals/save.ts";
import { withRepositoryLock } from "../../../changes/writes/journal/lock.ts";
import { badRecord, type Attempt } from "./outcomes.ts";
import { fieldOf, parseRecord, proposalRecord, type ProposalRecord, type RawRecord } from "./records.ts";
import { findStanding } from "./standing.ts";
import { unregistered } from "./workspaces.ts";

export async function importProposal(context: Context, content: unknown, attempt: Attempt): Promise<void> {
  const record = parseRecord(proposalRecord, content);
  const root = realPath(record.workspace_root);
  const workspace = workspaceAt(context, root) ?? unregistered(root);
  // The lock keeps a concurrent import from writing the same ref, and an APPLY from changing the files while they are
  // read.
  await withRepositoryLock(context, workspace, async () => {
    if (attempt.isSettled()) return;
    if (findTask(context.db, record.task_id))
      throw badRecord("A task has this id already.", "Use that task.");
    await judgeAndSave(context, workspace, record, attempt);
  });
}

async function judgeAndSave(
  context: Context,
  workspace: Workspace,
  record: ProposalRecord,
  attempt: Attempt,
): Promise<void> {
  const { db } = context;
  const { task_id, base_head: base } = record;
  const store = await storeOf(context, workspace);
  using objects = openObjects(store);
  // A refinement's diff, too, leads from the base and not from its parent.
  const tree = objects.tree(treeish(store.repository, base));
  const { files, repairs } = await takePatch(diffFromText(record.output), tree, rulesOf(workspace), {
    verbatim: true,
  });
  const named = findTask(db, record.parent_task_id ?? "");
  const parent = named?.root === workspace.root ? findOutline(db, named.id) : undefined;
  const continues = parent?.base === base ? { change_id: parent.change_id, includes: parent.includes } : null;
  const candidate = { task_id, base, continues, scopes: [], repairs, content: { files } };
  const judged = await judgeCandidate(workspace, store, objects, candidate);
  const { proposal } = judged;
  const { footprint, unsettled, ...standing } = await findStanding(store, objects, proposal, record.state);

  const caveat = unsettled && {
    message: `Its APPLY was cut off, and these files differ from its base: ${nameSome(unsettled)}.`,
    hint: "Look at them with `git diff`. Once they are restored, APPLY works again.",
  };
  attempt.succeed(() => {
    insertTask(db, {
      id: task_id,
      root: workspace.root,
      state: "completed",
      title: nameSome(proposal.files.map(({ path }) => path)),
      parent_id: parent?.task_id ?? null,
      ...originOf(record),
    });
    appendRevision(db, { ...judged, proposal: { ...proposal, ...standing } });
    if (footprint) footprints.put(db, footprint);
  }, caveat);
}

function originOf({ source, parent_task_id, executor = "codex" }: ProposalRecord): TaskOrigin {
  if (source === "submitted") return { kind: "submit" };
  return { kind: parent_task_id === undefined ? "generate" : "refine", data: { executor } };
}

/** The file's order, but with each parent before its children. */
export function parentsFirst(records: readonly RawRecord[]): RawRecord[] {
  const byId = new Map(records.toReversed().map((record) => [fieldOf(record.content, "task_id"), record]));
  byId.delete(undefined);
  const placed = new Set<RawRecord>();
  return records.flatMap((record) => {
    const line: RawRecord[] = [];
    let next: RawRecord | undefined = record;
    for (; next && !placed.has(next); next = byId.get(fieldOf(next.content, "parent_task_id"))) {
      placed.add(next);
      line.push(next);
    }
    return line.reverse();
  });
}
