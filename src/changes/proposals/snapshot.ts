import { join } from "node:path";
import { nameSome } from "../../base/page.ts";
import { plural } from "../../base/text.ts";
import type { Proposal, Snapshot } from "../../base/db/proposals.ts";
import { countChanges } from "../../base/git/diff.ts";
import { listChanges, type CountedChange } from "../../base/git/diff.ts";
import { indexInfo, removal } from "../../base/git/filters.ts";
import { treeish, type PrivateStore } from "../../base/git/private-store.ts";
import { gitText, runGit } from "../../base/git/run.ts";
import { writeStoreCommit, type CommitContent } from "../../base/git/store-commit.ts";
import { statsOf } from "../../validation/inputs/stamps.ts";
import { rulesOf, type Workspace } from "../../workspaces/workspace.ts";
import type { OwnGit } from "../../worktree/checkout/git-dir.ts";
import { uncommittedLfsStorage } from "../../worktree/checkout/lfs.ts";
import { fromRaw, listFiles, stage, toRaw, updateIndex } from "../../worktree/checkout/staging.ts";
import { borrowCheckout } from "../../worktree/checkout/uncommitted.ts";

interface Additions {
  /** Paths that a patch edits. Those that are untracked are taken in, unless git ignores them. */
  edited?: readonly string[];
  /** A proposal that is in the checkout. Its files and its snapshot's are taken in, whatever git knows of them. */
  applied?: Proposal;
}

interface CheckoutTree {
  tree: string;
  /** They name what was left out. */
  warnings: Proposal["warnings"];
}

/**
 * HEAD with the changes that git knows of, staged or not, as a tree in the private store. Protected files stay as
 * HEAD has them, and are not read. Nothing in the repository changes.
 */
export async function readCheckout(
  workspace: Workspace,
  store: PrivateStore,
  { edited = [], applied }: Additions = {},
): Promise<CheckoutTree> {
  const { repository } = store;
  const rules = rulesOf(workspace);
  const isOpen = (path: string): boolean => !rules.isProtected(path);
  const keep = { objects: join(store.gitDir, "objects"), lfsStorage: uncommittedLfsStorage(store.home) };
  await using git = await borrowCheckout(store, keep);
  const [modified, others] = await Promise.all([
    listFiles(git, ["--modified", "--deduplicate"]),
    listFiles(git, ["--others", "--exclude-standard"]),
  ]);
  const untracked = new Set(others.map(fromRaw).filter(isOpen));
  const known = [
    ...(applied?.files ?? []),
    ...(applied?.snapshot?.files.filter(({ status }) => status === "added") ?? []),
  ];
  const added = new Set(
    [...edited.filter((path) => untracked.has(path)), ...known.map(({ path }) => path)].filter(
      (path) => isOpen(path) && statsOf(join(repository.root, path), { follow: false })?.isFile(),
    ),
  );
  await dropFlaggedEntries(git, added);
  await stage(git, [
    ...new Set([...modified.filter((path) => isOpen(fromRaw(path))), ...[...added].map(toRaw)]),
  ]);

  const writeTree = (): Promise<string> => gitText(git, ["write-tree", "--missing-ok"]);
  let tree = await writeTree();
  const changes = await listChanges({ git: store, from: treeish(repository, repository.head), to: tree });
  const staged = changes.filter(({ path }) => !isOpen(path));
  if (staged.length > 0) {
    const entries = staged.map(({ path, before }) => (before ? { path, ...before } : removal(path, tree)));
    await runGit(git, ["update-index", "-z", "--index-info"], { input: indexInfo(entries) });
    tree = await writeTree();
  }
  const withheld = new Set([
    ...staged.map(({ path }) => path),
    ...modified.map(fromRaw).filter((path) => !isOpen(path)),
  ]);
  return {
    tree,
    warnings: omissions(
      [...untracked].filter((path) => !added.has(path)),
      withheld.size,
    ),
  };
}

/** With `assume-unchanged` or `skip-worktree`, git would not look at the file. Other entries stay, for their modes. */
async function dropFlaggedEntries(git: OwnGit, paths: ReadonlySet<string>): Promise<void> {
  if (paths.size === 0) return;
  const flagged = (await listFiles(git, ["-v"]))
    .filter((line) => !line.startsWith("H "))
    .map((line) => line.slice(2));
  await updateIndex(
    git,
    ["--force-remove", "--stdin"],
    flagged.filter((path) => paths.has(fromRaw(path))),
  );
}

function omissions(untracked: string[], protectedFiles: number): Proposal["warnings"] {
  const [path] = untracked;
  const left = `These untracked files are left out, so nothing that runs on it will find them: ${nameSome(untracked)}. \`git add\` takes one in.`;
  const withheld = `The uncommitted changes to ${plural(protectedFiles, "protected file")} are left out.`;
  return [
    ...(path === undefined ? [] : [{ rule: "untracked_left_out", path, line: 0, message: left }]),
    ...(protectedFiles === 0 ? [] : [{ rule: "protected_left_out", path: "", line: 0, message: withheld }]),
  ];
}

/** Those of a proposal's warnings that name what its snapshot leaves out. */
export function omissionsOf(warnings: Proposal["warnings"]): Proposal["warnings"] {
  return warnings.filter(({ rule }) => rule.endsWith("_left_out"));
}

/** Commits the owner's part on HEAD, in the private store. Null when there is none. */
export async function saveSnapshot(
  store: PrivateStore,
  content: CommitContent,
  mixed: Snapshot["mixed"] = [],
  mixedChanges: readonly CountedChange[] = [],
): Promise<Snapshot | null> {
  const { repository } = store;
  const { commit, tree } = await writeStoreCommit(store, null, repository.head, content);
  const changes = await countChanges(store, treeish(repository, repository.head), tree);
  const byPath = new Map([...changes, ...mixedChanges].map((change) => [change.path, change]));
  if (byPath.size === 0) return null;
  const files = [...byPath.values()].map(({ path, before, after, additions, deletions }) => ({
    path,
    status: !before ? ("added" as const) : after ? ("modified" as const) : ("deleted" as const),
    additions,
    deletions,
  }));
  return { commit, tree, files, mixed };
}
