import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { keptImagesFolder } from "../../base/images.ts";
import { DAY_MS } from "../../base/limits.ts";
import { marks } from "../../base/db/marks.ts";
import { countExpiredTasks, removeExpiredTasks } from "../../base/db/retention.ts";
import { repositoryHome, storeTarget } from "../../base/git/private-store.ts";
import { deleteRefs } from "../../base/git/store-commit.ts";
import { logFile } from "../../runs/start.ts";
import { proposalRef } from "../../base/db/proposals.ts";
import type { Context } from "../../workspaces/context.ts";

const BATCH = 500;

function cutoff({ config }: Context): number {
  return Date.now() - config.retention_days * DAY_MS;
}

export function countExpired(context: Context, root: string): number {
  return countExpiredTasks(context.db, root, cutoff(context));
}

/** Prunes one batch of a repository's expired tasks, and returns how many. Rows go first, so no row outlives its files. */
export async function pruneBatch(context: Context, root: string): Promise<number> {
  const { db, stateDir } = context;
  const { taskIds: ids, runIds } = removeExpiredTasks(db, root, cutoff(context), BATCH);
  const files = [
    ...ids.map((id) => join(stateDir, "evidence", id)),
    ...ids.map((id) => keptImagesFolder(stateDir, id)),
    ...runIds.map((id) => logFile(stateDir, id)),
  ];
  for (const file of files) rmSync(file, { recursive: true, force: true });
  const store = storeTarget(repositoryHome(stateDir, root));
  if (ids.length > 0 && existsSync(store.gitDir)) await deleteRefs(store, ids.map(proposalRef));
  return ids.length;
}

/** Once a day, the call that touches a repository prunes one batch of it. `patchgate gc` does all of it. */
export async function pruneIfDue(context: Context, root: string): Promise<void> {
  const { db } = context;
  const name = `pruned ${root}`;
  const last = marks.first(db, { name })?.at;
  if (last !== undefined && Date.now() - last < DAY_MS) return;
  if (last !== undefined && (await pruneBatch(context, root)) === BATCH) return;
  marks.put(db, { name, at: Date.now() });
}
