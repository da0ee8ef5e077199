import { openObjects } from "./objects.ts";
import type { StoreTarget } from "./own-objects.ts";
import { gitFields, gitText, type GitTarget } from "./run.ts";
import { importCommit } from "./store-commit.ts";

export interface Merge {
  tree: string;
  conflicts: string[];
  /** Where a file and a folder claim one path, git puts the file at one of these. */
  setAside: string[];
}

const IDENTITY = {
  GIT_AUTHOR_NAME: "Patchgate",
  GIT_AUTHOR_EMAIL: "patchgate@localhost",
  GIT_COMMITTER_NAME: "Patchgate",
  GIT_COMMITTER_EMAIL: "patchgate@localhost",
};

/**
 * Adds the change from `base` to `changed` to the tree `onto`, without a worktree. `config` chooses how a file's lines
 * are merged.
 */
export async function mergeOnto(
  store: GitTarget,
  base: string | null,
  changed: string,
  onto: string,
  config = ["merge.default=text"],
): Promise<Merge> {
  // git 2.39 cannot be told the merge base. Stand-in commits fix it, even after history was rewritten.
  const standIn = (side: string, ...parent: string[]): Promise<string> =>
    gitText(store, ["commit-tree", "-m", "rebase", ...parent, `${side}^{tree}`], { env: IDENTITY });
  const parent = base === null ? [] : ["-p", await standIn(base)];
  const sides = await Promise.all([onto, changed].map((side) => standIn(side, ...parent)));
  const [tree = "", ...paths] = await gitFields(
    store,
    [
      "merge-tree",
      "--write-tree",
      "-z",
      "--name-only",
      "--no-messages",
      "--allow-unrelated-histories",
      ...sides,
    ],
    // A new file is never moved on the guess that its folder was renamed.
    { accept: [1], config: ["merge.directoryRenames=conflict", ...config] },
  );
  const suffix = new RegExp(`~(?:${sides.join("|")})$`);
  const conflicts = [...new Set(paths.map((path) => path.replace(suffix, "")))];
  return { tree, conflicts, setAside: paths.filter((path) => suffix.test(path)) };
}

/** git 2.39's merge-tree has no `-X ours`. A file that cannot be merged by lines is left as a conflict. */
const KEEP_ONTO = [
  "merge.directoryRenames=false",
  "merge.default=keep",
  "merge.keep.driver=git merge-file --ours %A %O %B || exit 1",
];

/** The same merge, but wherever the two sides conflict, `onto` stays as it is. */
export async function mergeAround(
  store: StoreTarget,
  base: string | null,
  changed: string,
  onto: string,
): Promise<string> {
  const { tree, conflicts, setAside } = await mergeOnto(store, base, changed, onto, KEEP_ONTO);
  return withPathsOf(store, tree, onto, [...conflicts, ...setAside]);
}

/** `tree`, with these paths as `source` has them. */
export async function withPathsOf(
  store: StoreTarget,
  tree: string,
  source: string,
  paths: readonly string[],
): Promise<string> {
  if (paths.length === 0) return tree;
  using objects = openObjects(store);
  const view = objects.tree(source);
  const found = await Promise.all(paths.map(async (path) => ({ path, entry: await view.entry(path) })));
  const entries = found.flatMap(({ path, entry }) => (entry ? [{ path, ...entry }] : []));
  return (await importCommit(store, null, null, { tree, removed: paths, entries })).tree;
}
