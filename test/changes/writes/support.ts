import { existsSync } from "node:fs";
import { openGate } from "../../support/gate.ts";
import { createRepo } from "../../support/repo.ts";

export const AT = { at: "work_tree" };
export const WITH_UNCOMMITTED = { include_uncommitted: true };

/** Nine numbered lines, with some replaced. */
export const lines = (changes = {}) =>
  [1, 2, 3, 4, 5, 6, 7, 8, 9].map((number) => `${changes[number] ?? number}\n`).join("");

export const committing = (id, extra = {}) =>
  [
    "commit_controlled_patch",
    { patch_task_id: id, message: "Change", confirmation: "COMMIT", ...extra },
  ] as const;
export const rebasing = (id, extra = {}) =>
  ["rebase_controlled_patch", { patch_task_id: id, ...extra }] as const;

/** A gate on a repository with the nine-line files `f` and `g`, unless others are given. */
export async function openWork(policy = {}, files: any = { f: lines(), g: lines() }, options = {}) {
  const repo = createRepo(files, options);
  const gate = await openGate(repo, policy);
  return {
    repo,
    gate,
    status: () => repo.git("status", "--porcelain", "-uall"),
    read: (path) => (existsSync(repo.path(path)) ? repo.read(path) : null),
    /** Submits whole files by path, and gives the whole result. */
    submit: (changed, extra = {}) =>
      gate.call("submit_controlled_patch", {
        workspace_id: "app",
        base_head: repo.head(),
        ...(changed && { edits: Object.entries(changed).map(([path, content]) => ({ path, content })) }),
        ...extra,
      }),
    openIds: async () =>
      (await gate.call("workspace_snapshot", { workspace_id: "app" })).open_proposals.map(
        ({ task_id }) => task_id,
      ),
  };
}

export const listed = (files) => files?.map(({ status, path }) => `${status} ${path}`);
