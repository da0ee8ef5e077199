import { gitFields, gitText, type GitTarget } from "./run.ts";

export interface Merge {
  tree: string;
  conflicts: string[];
}

const IDENTITY = {
  GIT_AUTHOR_NAME: "Patchgate",
  GIT_AUTHOR_EMAIL: "patchgate@localhost",
  GIT_COMMITTER_NAME: "Patchgate",
  GIT_COMMITTER_EMAIL: "patchgate@localhost",
};

/** Adds the change from the commit `base` to the tree `changed` to the tree `onto`, without a worktree. */
export async function mergeOnto(
  store: GitTarget,
  base: string | null,
  changed: string,
  onto: string,
): Promise<Merge> {
  // git 2.39 cannot be told the merge base. Stand-in children of the base fix it, even after history was rewritten.
  const parent = base === null ? [] : ["-p", base];
  const standIns = await Promise.all(
    [onto, changed].map((side) =>
      gitText(store, ["commit-tree", "-m", "rebase", ...parent, `${side}^{tree}`], { env: IDENTITY }),
    ),
  );
  const [tree = "", ...conflicts] = await gitFields(
    store,
    [
      "merge-tree",
      "--write-tree",
      "-z",
      "--name-only",
      "--no-messages",
      "--allow-unrelated-histories",
      ...standIns,
    ],
    // A new file is never moved on the guess that its folder was renamed.
    { accept: [1], config: ["merge.directoryRenames=conflict", "merge.default=text"] },
  );
  return { tree, conflicts };
}
