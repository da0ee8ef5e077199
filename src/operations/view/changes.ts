import { isUtf8 } from "node:buffer";
import * as z from "zod";
import { splitPatch } from "../../base/diff-sections.ts";
import { PatchgateError } from "../../base/errors.ts";
import { MAX_PATCH_BYTES } from "../../base/limits.ts";
import { spellBytes } from "../../base/utf8.ts";
import {
  findProposal,
  readDiff,
  startOf,
  stepsIn,
  workOf,
  writtenFiles,
  type Proposal,
} from "../../base/db/proposals.ts";
import { diffTrees, type TreeDiff } from "../../base/git/diff.ts";
import { isRegularFile } from "../../base/git/filters.ts";
import { mergeAround } from "../../base/git/merge.ts";
import { openObjects } from "../../base/git/objects.ts";
import { treeish, type PrivateStore } from "../../base/git/private-store.ts";
import { contentOf, importCommit } from "../../base/git/store-commit.ts";
import { enterProposal, type EnteredProposal } from "../../changes/proposals/enter.ts";
import { summarizeFile, fileSummarySchema } from "../../changes/proposals/summary.ts";
import { replacedBy } from "../../changes/proposals/transitions.ts";
import { findReplaced } from "../../changes/writes/replaced.ts";
import type { Context } from "../../workspaces/context.ts";
import { storeOf } from "../../workspaces/private-store.ts";
import { rulesOf } from "../../workspaces/workspace.ts";
import { blobAt, MODE, type TreeEntry } from "../../base/tree.ts";
import { destinationOf, fatesOf } from "../../patch/steps/rearrangement.ts";

export const changedFileSchema = fileSummarySchema.extend({
  /** `removed` is a file that the earlier revision added or edited, and that this proposal lacks. */
  status: z.enum(["added", "modified", "removed"]),
  /** This file's part of git's diff. */
  patch: z.string(),
  /** The patch spells out a byte that is not UTF-8, as in `<E9>`. */
  not_utf8: z.literal(true).optional(),
});

export type ChangedFile = z.infer<typeof changedFileSchema>;
type Section = Pick<ChangedFile, "patch" | "not_utf8">;

interface Changes {
  files: ChangedFile[];
}

export async function changesSinceBase(context: Context, taskId: string): Promise<Changes> {
  const { proposal } = await enterProposal(context, taskId);
  const sectionAt = sectionsOf(readDiff(context.db, taskId));
  return { files: proposal.files.map((file, index) => ({ ...summarizeFile(file), ...sectionAt(index) })) };
}

/** What the proposal changes that its parent did not. What HEAD or the checkout gained meanwhile is no part of that. */
export async function changesSinceParent(context: Context, taskId: string): Promise<Changes> {
  const { workspace, task, proposal } = await enterProposal(context, taskId);
  const parent = task.parent_id && findProposal(context.db, task.parent_id);
  if (!parent) {
    throw new PatchgateError(
      "INVALID_ARGUMENT",
      `Proposal ${taskId} has no parent.`,
      "Compare it with its base.",
    );
  }
  // A new change starts on its parent's commit, so its whole diff is what it adds to the parent.
  if (parent.change_id !== proposal.change_id) return changesSinceBase(context, taskId);
  if (workOf(parent) === workOf(proposal)) return { files: [] };
  const store = await storeOf(context, workspace);
  const from =
    startOf(parent) === startOf(proposal)
      ? parent.tree
      : await mergeAround(store, startOf(parent), parent.tree, treeish(store.repository, startOf(proposal)));
  return changesIn(await diffTrees(store, await withStepsOf(store, from, parent, proposal), proposal.tree));
}

/** What an APPLY would do to the files on disk. That is the whole diff, unless it replaces an applied revision. */
export async function changesSinceApplied(context: Context, taskId: string): Promise<Changes> {
  const diff = await replacingDiff(context, await enterProposal(context, taskId));
  return diff ? changesIn(diff) : changesSinceBase(context, taskId);
}

export async function replacingDiff(
  context: Context,
  { workspace, proposal }: Pick<EnteredProposal, "workspace" | "proposal">,
): Promise<TreeDiff | undefined> {
  if (!replacedBy(context.db, proposal)) return undefined;
  const store = await storeOf(context, workspace);
  using objects = openObjects(store);
  const replaced = await findReplaced({ db: context.db, workspace, store, objects }, proposal);
  const files = replaced?.files.map(({ path, mode, after }) => ({
    path,
    after: after === null ? undefined : { mode, oid: after },
  }));
  const onDisk = await importCommit(store, null, startOf(proposal), contentOf(files ?? []));
  return await diffTrees(
    store,
    await withStepsOf(store, onDisk.tree, replaced?.applied, proposal),
    proposal.tree,
  );
}

/** An earlier revision's tree, with its files where the proposal's steps put them, so that a diff shows only edits. */
async function withStepsOf(
  store: PrivateStore,
  tree: string,
  earlier: Proposal | undefined,
  proposal: Proposal,
): Promise<string> {
  const [before, after] = [fatesOf(stepsIn(earlier)), fatesOf(stepsIn(proposal))];
  using objects = openObjects(store);
  const [view, start] = [objects.tree(tree), objects.tree(treeish(store.repository, startOf(proposal)))];
  const [removed, entries]: [string[], (TreeEntry & { path: string })[]] = [[], []];
  for (const origin of after.keys()) {
    const [from, to] = [destinationOf(before, origin), destinationOf(after, origin)];
    const entry = from === null || from === to ? undefined : await view.entry(from);
    if (from === null || !entry || entry.mode === MODE.folder) continue;
    // A step shows the file that it deletes as the start has it, so one with the earlier revision's edits stays in the diff.
    if (to === null && entry.oid !== (await blobAt(start, origin))) continue;
    removed.push(from);
    if (to !== null) entries.push({ ...entry, path: to });
  }
  return removed.length === 0
    ? tree
    : (await importCommit(store, null, null, { tree, removed, entries })).tree;
}

function changesIn({ changes, patch }: TreeDiff): Changes {
  const sectionAt = sectionsOf(patch);
  const files = changes.map(({ path, before, after, additions, deletions }, index): ChangedFile => {
    const status = before ? (after ? "modified" : "removed") : "added";
    return { path, status, additions, deletions, ...sectionAt(index) };
  });
  return { files };
}

function sectionsOf(diff: Buffer): (index: number) => Section {
  const sections = splitPatch(diff.toString("latin1"));
  return (index) => {
    const bytes = Buffer.from(sections[index] ?? "", "latin1");
    return { patch: spellBytes(bytes), ...(!isUtf8(bytes) && { not_utf8: true }) };
  };
}

/** What a file held that one of the proposal's steps deletes. One that is binary or too large has only its size. */
export async function deletedFile(
  context: Context,
  taskId: string,
  path: string,
): Promise<{ bytes: number; text?: string }> {
  const { workspace, proposal } = await enterProposal(context, taskId);
  const isDeleted = fatesOf(stepsIn(proposal)).get(path) === null && !rulesOf(workspace).isProtected(path);
  const oid = isDeleted && writtenFiles(proposal).find((file) => file.path === path)?.before;
  if (!oid) {
    const message = `Proposal ${taskId} does not delete ${JSON.stringify(path.slice(0, 200))}, or it is protected.`;
    throw new PatchgateError("INVALID_ARGUMENT", message, "Give the path from the repository's root.");
  }
  using objects = openObjects(await storeOf(context, workspace));
  const content = await objects.blob(oid);
  const isText = content.length <= MAX_PATCH_BYTES && !content.includes(0);
  return { bytes: content.length, ...(isText && { text: spellBytes(content) }) };
}

/** A file as the proposal has it, whether or not the proposal changes it. */
export async function proposedFile(
  context: Context,
  taskId: string,
  path: string,
): Promise<{ text: string }> {
  const { workspace, proposal } = await enterProposal(context, taskId);
  const name = JSON.stringify(path.slice(0, 200));
  using objects = openObjects(await storeOf(context, workspace));
  const entry = rulesOf(workspace).isProtected(path)
    ? undefined
    : await objects.tree(proposal.tree).entry(path);
  if (!entry || !isRegularFile(entry.mode)) {
    const message = `Proposal ${taskId} has no file ${name}, or it is protected.`;
    throw new PatchgateError("INVALID_ARGUMENT", message, "Give the path from the repository's root.");
  }
  const bytes = await objects.blob(entry.oid);
  if (bytes.length <= MAX_PATCH_BYTES) return { text: spellBytes(bytes) };
  throw new PatchgateError("LIMIT_EXCEEDED", `${name} is too large to show whole.`, "Open it in an editor.");
}
