import { hash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync } from "node:fs";
import { join, posix } from "node:path";
import { treeish, type PrivateStore } from "../../base/git/private-store.ts";
import { findRepository, type Repository } from "../../base/git/repository.ts";
import { runGit } from "../../base/git/run.ts";
import { hasPlainParents } from "../files.ts";
import { openOwnGit, type OwnGit } from "./git-dir.ts";
import { fillLfsFiles, readPointer } from "./lfs.ts";
import type { CheckoutRecord } from "./record.ts";
import type { WorktreeSettings } from "../settings.ts";
import { digestOfRules, readSource, withExcludes, type Source } from "./source.ts";
import { provideHistory, type History } from "./history.ts";
import { withhold } from "./withhold.ts";
import { widen } from "./sparse.ts";
import { changesSince, listGitlinks, type Difference } from "./tree-changes.ts";
import { WorktreeUnavailable } from "../unavailable.ts";
import { writeTree } from "./write-files.ts";

/** The files of one repository in a worktree: the top level's, or a submodule's. */
export interface Checkout {
  /** From the worktree's top level, for which it is `""`. */
  path: string;
  commit: string | null;
  source: Source;
  git: OwnGit;
  history: History;
  record: CheckoutRecord;
  /** The paths in which it differs from the commit that it held before. */
  changed: string[];
  submodules: Checkout[];
}

export interface CheckoutPlan {
  store: PrivateStore;
  settings: WorktreeSettings;
  signal: AbortSignal;
  root: string;
  /** Holds our own git dir for each checkout. */
  gitDirs: string;
  /** Holds an object folder for each checkout, which programs can read. */
  objects: string;
  /** For a worktree that was used before: what it holds now, by path, and how to bring that up to date. */
  used?: { checkouts: Record<string, CheckoutRecord>; update(move: Move): Promise<void> };
  /** The top level's, if they have been read already. */
  source?: Source;
  tags?: string[];
  /** Says which paths to leave out. A folder's path ends with a slash. */
  isWithheld: (path: string) => boolean;
  /** Patterns that git ignores besides the repository's own. */
  excludes?: readonly string[];
}

/** The change of one used checkout from the tree that it holds to another. */
export interface Move {
  git: OwnGit;
  source: Source;
  held: CheckoutRecord;
  tree: string;
  /** The paths in which the two trees differ. */
  changed: string[];
  signal: AbortSignal;
}

export function allCheckouts(checkout: Checkout): Checkout[] {
  return [checkout, ...checkout.submodules.flatMap(allCheckouts)];
}

export function recordsOf(top: Checkout): Record<string, CheckoutRecord> {
  return Object.fromEntries(allCheckouts(top).map(({ path, record }) => [path, record]));
}

/** Brings the files to `commit`, writing only those that differ. Throws where a recycled worktree cannot be trusted to follow. */
export async function checkOut(
  plan: CheckoutPlan,
  repository: Repository,
  commit: string | null,
  path = "",
): Promise<Checkout> {
  const { store, settings, signal } = plan;
  const { source: known, tags, excludes } = path === "" ? plan : {};
  const source = withExcludes(known ?? (await readSource(repository, settings)), excludes);
  const name = hash("sha1", path).slice(0, 12);
  const gitDir = join(plan.gitDirs, name);
  const own = openOwnGit(gitDir, join(plan.root, path), source, {
    ...(path === "" && { objects: join(store.gitDir, "objects") }),
    lfsStorage: join(gitDir, "lfs"),
  });
  const git = path === "" ? { ...own, store } : own;
  const digest = digestOfRules(source, settings);
  const held = plan.used?.checkouts[path];
  if (held && held.digest !== digest) throw new Error("The checkout settings have changed.");
  const isWithheld = (file: string): boolean => plan.isWithheld(posix.join(path, file));
  const withholding = withhold(git, treeish(repository, commit), isWithheld, held);
  const writing = withholding.then(({ tree, differences }) =>
    bringFilesTo(plan, { git, source, tree }, held, differences),
  );
  const objects = join(plan.objects, name);
  // In a used worktree both are short, and the one that needs another process goes first.
  const packing = Promise.resolve(held && withholding).then(() =>
    provideHistory({ store, git, source, commit, isWithheld, digest, tags, objects }),
  );
  // Both end before either throws, so that nothing writes into a slot that was given up.
  await Promise.allSettled([writing, packing]);
  const { tree, withheld } = await withholding;
  const [{ changed, gitlinks }, history] = await Promise.all([writing, packing]);
  const widened =
    source.isSparse && path === "" ? await widen(git, repository.head, commit, signal, isWithheld) : [];
  const mayHaveLfs = !held || held.has_lfs || changed.some((file) => readPointer(join(git.workTree, file)));
  const has_lfs = settings.lfs && mayHaveLfs && (await fillLfsFiles(git, source, store.home, signal));

  const record = { tree, digest, has_lfs, widened, gitlinks, withheld };
  const checkout: Checkout = {
    path,
    commit,
    source,
    git,
    history,
    record,
    changed,
    submodules: [],
  };
  for (const [folder, oid] of Object.entries(gitlinks)) {
    const submodule = await checkOutSubmodule(plan, checkout, folder, oid);
    if (submodule) checkout.submodules.push(submodule);
  }
  return checkout;
}

async function bringFilesTo(
  { used, signal }: CheckoutPlan,
  { git, source, tree }: Pick<Move, "git" | "source" | "tree">,
  held: CheckoutRecord | undefined,
  differences: readonly Difference[],
): Promise<Pick<Move, "changed"> & Pick<CheckoutRecord, "gitlinks">> {
  if (!used || !held) {
    const gitlinks = await listGitlinks(git, tree);
    await writeTree(git, tree, signal);
    return { changed: [], gitlinks };
  }
  const changes = changesSince(held, differences);
  await used.update({ git, source, held, tree, changed: changes.changed, signal });
  return changes;
}

const UPDATE_SUBMODULES = "Run `git submodule update --init --recursive`";

async function checkOutSubmodule(
  plan: CheckoutPlan,
  parent: Checkout,
  name: string,
  commit: string,
): Promise<Checkout | undefined> {
  const path = posix.join(parent.path, name);
  const folder = join(plan.root, path);
  if (parent.source.isSparse && !existsSync(folder)) return undefined;
  if (!hasPlainParents(plan.root, `${path}/`)) throw new Error(`${path} is not a folder.`);
  mkdirSync(folder, { recursive: true });
  // Git never looks into the folder of a submodule.
  if (!plan.used?.checkouts[path] && readdirSync(folder).length > 0) throw new Error(`${path} is not empty.`);
  if (!plan.settings.submodules) return undefined;

  const local = join(parent.source.repository.root, name);
  const repository = existsSync(join(local, ".git")) ? await findRepository(local) : undefined;
  if (!repository || "reason" in repository || repository.root === parent.source.repository.root) {
    // A recycled worktree that has its files cannot follow, so that case goes on to the refusal and a new one.
    if (plan.settings.submodules === "checked_out" && !plan.used?.checkouts[path]) return undefined;
    throw new WorktreeUnavailable(
      `The submodule ${path} is not checked out in your repository. ${UPDATE_SUBMODULES}, or, if the steps do not need it, set \`worktrees.submodules\` to "checked_out".`,
    );
  }
  if (repository.head !== commit) {
    const { exitCode } = await runGit(repository, ["cat-file", "-e", commit], { accept: [1, 128] });
    if (exitCode !== 0) {
      throw new WorktreeUnavailable(
        `The submodule ${path} lacks the commit ${commit}. ${UPDATE_SUBMODULES}.`,
      );
    }
  }
  return checkOut(plan, repository, commit, path);
}
