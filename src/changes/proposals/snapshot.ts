import { existsSync } from "node:fs";
import { join } from "node:path";
import { PatchgateError } from "../../base/errors.ts";
import { nameSome } from "../../base/page.ts";
import { parentFolders } from "../../base/paths.ts";
import { plural } from "../../base/text.ts";
import { MODE, type TreeView } from "../../base/tree.ts";
import type { Database } from "../../base/db/database.ts";
import {
  startOf,
  stepsIn,
  writtenFiles,
  type Proposal,
  type Snapshot,
  type WrittenFile,
} from "../../base/db/proposals.ts";
import { changedBetween, countChanges } from "../../base/git/diff.ts";
import { mergeAround, withPathsOf } from "../../base/git/merge.ts";
import { openObjects, type Objects } from "../../base/git/objects.ts";
import { treeish, type PrivateStore } from "../../base/git/private-store.ts";
import { gitFields, gitText } from "../../base/git/run.ts";
import { importCommit, writeStoreCommit } from "../../base/git/store-commit.ts";
import { fatesOf, originsOf, withPartners } from "../../patch/steps/rearrangement.ts";
import { isWithin, readablePath } from "../../reading/paths.ts";
import { rulesOf, type Workspace } from "../../workspaces/workspace.ts";
import { uncommittedLfsStorage } from "../../worktree/checkout/lfs.ts";
import { snapshotTree } from "../../worktree/checkout/snapshot.ts";
import { borrowCheckout } from "../../worktree/checkout/uncommitted.ts";
import { differingPaths } from "../writes/disk.ts";
import { heedsModes, pathsOf, readProposalTargets } from "../writes/targets.ts";

// HEAD ── the owner's layer (the snapshot) ── the patch
//
// Every line of the owner's lies in their layer, and none in the patch. So whatever is done to a patch (REVERT, keeping
// a part, a rebase, a replacement) cannot reach one.

/** What work on a repository's revisions needs. */
export interface Site {
  db: Database;
  workspace: Workspace;
  store: PrivateStore;
  objects: Objects;
}

export interface Choice {
  /** Only these files and folders are taken, untracked files too. Without it, every tracked file is. */
  only?: readonly string[];
  /** More files to take, tracked or not. */
  also?: readonly string[];
  /** The revision that is in the checkout. Its files are always taken. */
  applied?: Proposal;
}

interface CheckoutTree {
  tree: string;
  /** They name what was left out. */
  warnings: Proposal["warnings"];
}

/** The checkout as a tree in the private store. No protected or ignored file is read, and the repository does not change. */
export async function readCheckout(
  workspace: Workspace,
  store: PrivateStore,
  { only, also = [], applied }: Choice = {},
): Promise<CheckoutTree> {
  const { repository } = store;
  const rules = rulesOf(workspace);
  const files = applied ? writtenFiles(applied) : [];
  const known = pathsOf([...files, ...(applied?.snapshot?.files ?? [])]);
  const named = new Set([...also, ...(only ? pathsOf(files) : known)]);
  const isChosen = (path: string, isUntracked: boolean): boolean =>
    named.has(path) || (only ? only.some((folder) => isWithin(folder, path)) : !isUntracked);
  const keep = { objects: join(store.gitDir, "objects"), lfsStorage: uncommittedLfsStorage(store.home) };
  await using git = await borrowCheckout(store, keep);
  // A file that the revision created and git ignores counts only while it holds what was applied.
  const created = files.filter(({ before }) => before === null);
  const expected = created.map(({ path, after }) => ({ path, oid: after }));
  const disk = readProposalTargets(repository, files);
  const edited = new Set(await differingPaths({ ...repository, ...git }, disk, expected));
  const { tree, withheld, untracked, ignored } = await snapshotTree(
    git,
    treeish(repository, repository.head),
    {
      takes: (path, isUntracked) => !rules.isProtected(path) && isChosen(path, isUntracked),
      known,
      standIns: created.flatMap(({ path, mode, after }) =>
        edited.has(path) || after === null ? [] : [{ path, mode, oid: after }],
      ),
    },
  );

  const filledIn = ignored.filter((path) => edited.has(path) && existsSync(join(repository.root, path)));
  const hidden = withheld.filter((path) => rules.isProtected(path)).length;
  const warnings = [
    ...untrackedWarning(untracked.filter((path) => !rules.isProtected(path))),
    ...leftOut(
      "ignored",
      filledIn[0],
      `These ignored files were edited in the checkout, so they are left out: ${nameSome(filledIn)}.`,
    ),
    ...leftOut(
      "protected",
      hidden > 0 ? "" : undefined,
      `The uncommitted changes to ${plural(hidden, "protected file")} are left out.`,
    ),
  ];
  return { tree: applied?.steps ? await withModesOf(store, tree, files) : tree, warnings };
}

/** Where the disk cannot tell git which files are executable, those that a step made or moved so stay so. */
async function withModesOf(
  store: PrivateStore,
  tree: string,
  files: readonly WrittenFile[],
): Promise<string> {
  const executables = files.filter(({ mode, after }) => mode === MODE.executable && after !== null);
  if (executables.length === 0 || (await heedsModes(store.repository))) return tree;
  using objects = openObjects(store);
  const view = objects.tree(tree);
  const found = await Promise.all(
    executables.map(async ({ path, mode }) => ({ path, mode, entry: await view.entry(path) })),
  );
  const entries = found.flatMap(({ entry, ...file }) =>
    entry?.mode === MODE.file ? [{ ...entry, ...file }] : [],
  );
  return (await importCommit(store, null, null, { tree, entries })).tree;
}

export interface Layers extends CheckoutTree {
  /** The owner's layer: `tree` without the applied revision's patch. */
  layer: string;
  /** The paths of the applied revision's moves that have become the owner's. */
  tangled: string[];
}

/**
 * Parts the checkout into the owner's layer and the applied patch. Where the owner has edited the patch's own lines,
 * the two cannot be told apart, so those lines are the owner's from then on.
 */
export async function readLayers(site: Site, choice: Choice): Promise<Layers> {
  const { workspace, store } = site;
  const { applied } = choice;
  const checkout = await readCheckout(workspace, store, choice);
  if (!applied) return { ...checkout, layer: checkout.tree, tangled: [] };
  const merged = await mergeAround(
    store,
    applied.tree,
    await uncommittedStart(store, applied),
    checkout.tree,
  );
  const tangled = await tangledMoves(site, applied, applied.tree, checkout.tree);
  return { ...checkout, layer: await withPathsOf(store, merged, checkout.tree, tangled), tangled };
}

/**
 * The paths of the moves that a merge would undo only in part, and that are therefore the owner's. A merge cannot
 * follow an edited file to a name that another has left, as in a swap, nor any file back to a name that is filled again.
 */
export async function tangledMoves(
  { store, objects }: Site,
  applied: Proposal,
  since: string,
  checkout: string,
): Promise<string[]> {
  const fates = fatesOf(stepsIn(applied));
  const moves = [...originsOf(fates)];
  if (moves.length === 0) return [];
  const edited = new Set(await changedBetween(store, since, checkout));
  const handedOver = withPartners(
    fates,
    moves.flatMap(([to]) => (fates.has(to) ? to : [])),
  );
  const tangled = [...edited].filter((path) => handedOver.has(path));
  const folders = new Set([...edited].flatMap(parentFolders));
  for (const [to, from] of moves) {
    const isFilled = folders.has(from) || [...parentFolders(from), from].some((path) => edited.has(path));
    if (isFilled && (await objects.tree(checkout).entry(to))) tangled.push(to);
  }
  return [...withPartners(fates, tangled)];
}

/** The revision's start, plus the parts of its patch that the owner has committed since. */
async function uncommittedStart(store: PrivateStore, applied: Proposal): Promise<string> {
  const { repository } = store;
  const start = treeish(repository, startOf(applied));
  if (repository.head === applied.base) return start;
  const head = treeish(repository, repository.head);
  const moved = new Set(await changedBetween(store, treeish(repository, applied.base), head));
  const paths = pathsOf(writtenFiles(applied)).filter((path) => moved.has(path));
  if (paths.length === 0) return start;
  const headWithout = await mergeAround(store, applied.tree, start, head);
  const startTree = await gitText(store, ["rev-parse", `${start}^{tree}`]);
  return withPathsOf(store, startTree, await mergeAround(store, headWithout, head, start), paths);
}

/** Commits the owner's layer on HEAD, in the private store. Null when it holds nothing. */
export async function saveSnapshot(
  store: PrivateStore,
  tree: string,
  only?: readonly string[],
): Promise<Snapshot | null> {
  const { repository } = store;
  const changes = await countChanges(store, treeish(repository, repository.head), tree);
  if (changes.length === 0) return null;
  const { commit } = await writeStoreCommit(store, null, repository.head, { tree });
  const files = changes.map(({ path, before, after, additions, deletions }) => ({
    path,
    status: !before ? ("added" as const) : after ? ("modified" as const) : ("deleted" as const),
    additions,
    deletions,
  }));
  return { commit, tree, files, ...(only && { only: [...only] }) };
}

/** The caller's `uncommitted_paths`, from the root. An empty list comes from a model that fills in every field. */
export function parseChosenPaths(workspace: Workspace, given: readonly string[] = []): string[] | undefined {
  const bounds = { root: workspace.root, rules: rulesOf(workspace) };
  return given.length > 0 ? given.map((path) => readablePath(bounds, path)) : undefined;
}

/** A chosen path that neither HEAD nor the checkout's tree has was mistyped, or is ignored. */
export async function requireChosenExist(
  { store, objects }: Site,
  checkout: string,
  only: readonly string[] = [],
): Promise<void> {
  const trees = [checkout, treeish(store.repository, store.repository.head)].map((tree) =>
    objects.tree(tree),
  );
  for (const path of only) {
    if (path === "" || (await Promise.all(trees.map((tree) => tree.entry(path)))).some(Boolean)) continue;
    throw new PatchgateError(
      "INVALID_ARGUMENT",
      `uncommitted_paths names ${JSON.stringify(path.slice(0, 200))}, which does not exist or which git ignores.`,
      "Name files or folders from the repository's root. An ignored file is never taken in.",
    );
  }
}

/** The rule of a warning that names a change which a command made and no proposal may hold. */
export const LEFT_OUT_BY_COMMAND = "command_left_out";

/** Those of a proposal's warnings that name what it leaves out: of the checkout, or of a command's changes. */
export function omissionsOf(warnings: Proposal["warnings"]): Proposal["warnings"] {
  return warnings.filter(({ rule }) => rule.endsWith("_left_out"));
}

/** The warnings, without naming as left out an untracked file that `tree` has. */
export async function updateOmissions(
  workspace: Workspace,
  { repository }: PrivateStore,
  tree: TreeView,
  warnings: Proposal["warnings"],
): Promise<Proposal["warnings"]> {
  const others = warnings.filter(({ rule }) => rule !== "untracked_left_out");
  if (others.length === warnings.length) return warnings;
  const rules = rulesOf(workspace);
  const untracked = await gitFields(repository, ["ls-files", "-z", "--others", "--exclude-standard"]);
  const entries = await Promise.all(untracked.map((path) => tree.entry(path)));
  return [
    ...untrackedWarning(untracked.filter((path, index) => !entries[index] && !rules.isProtected(path))),
    ...others,
  ];
}

function untrackedWarning(paths: readonly string[]): Proposal["warnings"] {
  const message = `These untracked files are left out, so nothing that runs on it will find them: ${nameSome(paths)}. Name one in uncommitted_paths to take it in.`;
  return leftOut("untracked", paths[0], message);
}

function leftOut(kind: string, path: string | undefined, message: string): Proposal["warnings"] {
  return path === undefined ? [] : [{ rule: `${kind}_left_out`, path, line: 0, message }];
}
