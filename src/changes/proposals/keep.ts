import { randomUUID } from "node:crypto";
import { splitPatch } from "../../base/diff-sections.ts";
import { PatchgateError } from "../../base/errors.ts";
import { operationStep } from "../../base/next-step.ts";
import { nameSome } from "../../base/page.ts";
import { plural } from "../../base/text.ts";
import type { FileContent } from "../../base/tree.ts";
import { overtakeApprovals } from "../../base/db/approvals.ts";
import type { Database } from "../../base/db/database.ts";
import {
  findProposal,
  readDiff,
  revisionsOf,
  stepsIn,
  writtenFiles,
  type Proposal,
  type ProposalFile,
} from "../../base/db/proposals.ts";
import { findTask } from "../../base/db/tasks.ts";
import { hunksOf, type LineChange } from "../../base/git/line-changes.ts";
import { openObjects, type Objects } from "../../base/git/objects.ts";
import { writeStoreCommit } from "../../base/git/store-commit.ts";
import type { Context } from "../../workspaces/context.ts";
import { storeOf } from "../../workspaces/private-store.ts";
import { draftWarnings, judgeCandidate } from "./candidate.ts";
import { enterProposal, requireProposal } from "./enter.ts";
import { announce, saveProposal } from "./save.ts";
import { omissionsOf } from "./snapshot.ts";
import type { NewProposal } from "./summary.ts";
import { titleOf } from "./titles.ts";
import { allows, requireAllowed } from "./transitions.ts";

/** Hunks count from 0 in the file's part of the proposal's diff. Without any, the whole file is meant. */
interface Part {
  path: string;
  hunks?: number[];
}

/**
 * A new revision without these parts. It is another tree, so it has no verdict and no approval of the old one's.
 * Repeating the choice gives the same revision.
 */
export async function keepPart(
  context: Context,
  taskId: string,
  without: readonly Part[],
): Promise<NewProposal> {
  const { db } = context;
  const { workspace, task, proposal: whole } = await enterProposal(context, taskId);
  requireAllowed(whole, "keep");
  const choices = choose(whole, splitPatch(readDiff(db, taskId).toString("latin1")), without);
  const store = await storeOf(context, workspace);
  using objects = openObjects(store);
  // An added file is a single hunk.
  const removed = choices.filter(({ file }) => file.before === null).map(({ file }) => file.path);
  const files = await Promise.all(
    choices.flatMap(({ file, kept }) =>
      file.before === null ? [] : [withHunks(objects, file, file.before, kept)],
    ),
  );
  const { tree } = await writeStoreCommit(store, null, whole.candidate, { files, removed });
  const earlier = findKept(db, whole, tree);
  if (earlier) return announce(context, earlier);

  const { base, snapshot, scopes, change_id, includes } = whole;
  const judged = await judgeCandidate(workspace, store, objects, {
    task_id: randomUUID(),
    continues: { change_id, includes },
    base,
    snapshot,
    scopes,
    repairs: [],
    warnings: [...omissionsOf(whole.warnings), ...draftWarnings(whole)],
    earlierSteps: stepsIn(whole),
    content: { tree },
  });
  const title = titleOf(db, whole) ?? nameSome(writtenFiles(judged.proposal).map(({ path }) => path));
  const part = db.transaction(() => {
    requireAllowed(requireProposal(context, task), "keep");
    overtakeApprovals(db, { task_id: taskId });
    return saveProposal(db, judged, { root: workspace.root, kind: "submit", title, parent_id: taskId });
  });
  return announce(context, part);
}

interface Choice {
  file: ProposalFile;
  kept: LineChange[];
}

/** The files that lose something, each with the hunks that stay. */
function choose(
  { task_id, files, steps }: Proposal,
  patches: readonly string[],
  without: readonly Part[],
): Choice[] {
  const indexes = new Map(files.map(({ path }, index) => [path, index]));
  const choices = [...new Set(without.map(({ path }) => path))].map((path) => {
    const index = indexes.get(path) ?? -1;
    const file = files[index];
    if (!file) {
      const message = `Proposal ${task_id} does not change ${JSON.stringify(path.slice(0, 200))}.`;
      throw new PatchgateError("INVALID_ARGUMENT", message, `It changes ${nameSome([...indexes.keys()])}.`);
    }
    const all = hunksOf(patches[index] ?? "");
    const left = new Set(
      without.flatMap((part) => (part.path === path ? (part.hunks ?? [...all.keys()]) : [])),
    );
    const unknown = [...left].find((hunk) => hunk >= all.length);
    if (unknown !== undefined) {
      const message = `${path} has ${plural(all.length, "hunk")}, so none has the number ${unknown}.`;
      throw new PatchgateError("INVALID_ARGUMENT", message, "Hunks count from 0.");
    }
    return { file, kept: all.filter((_, hunk) => !left.has(hunk)) };
  });
  if (steps || choices.length < files.length || choices.some(({ kept }) => kept.length > 0)) return choices;
  throw new PatchgateError("INVALID_ARGUMENT", "Nothing of the proposal would be left.", [
    "Keep at least one hunk.",
    operationStep("control_task", { task_id, action: "discard" }, "close it"),
  ]);
}

/** Git's own ranges say which lines to take from each version, so no hunk has to be placed. */
async function withHunks(
  objects: Objects,
  { path, mode, after }: ProposalFile,
  before: string,
  kept: readonly LineChange[],
): Promise<FileContent> {
  const linesOf = async (oid: string): Promise<string[]> =>
    (await objects.blob(oid)).toString("latin1").split(/(?<=\n)/);
  const [old, changed] = await Promise.all([linesOf(before), linesOf(after)]);
  const pieces: string[][] = [];
  let next = 0;
  for (const { from, removed, to, added } of kept) {
    pieces.push(old.slice(next, from - 1), changed.slice(to - 1, to - 1 + added));
    next = from - 1 + removed;
  }
  return { path, mode, content: Buffer.from([...pieces, old.slice(next)].flat().join(""), "latin1") };
}

function findKept(db: Database, whole: Proposal, tree: string): Proposal | undefined {
  const kept = revisionsOf(db, whole).findLast(
    (part) =>
      part.tree === tree &&
      allows(part.state, "keep") &&
      findTask(db, part.task_id)?.parent_id === whole.task_id,
  );
  return kept && findProposal(db, kept.task_id);
}
