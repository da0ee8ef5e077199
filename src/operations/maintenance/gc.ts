import { existsSync, readdirSync, rmSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import * as z from "zod";
import { messageOf } from "../../base/errors.ts";
import { DAY_MS } from "../../base/limits.ts";
import { compactDatabase } from "../../base/db/upkeep.ts";
import { compactObjects } from "../../base/git/own-objects.ts";
import { repositoryHome, storeTarget } from "../../base/git/private-store.ts";
import { gitText } from "../../base/git/run.ts";
import { deleteRefs } from "../../base/git/store-commit.ts";
import { databaseFile } from "../../base/db/database.ts";
import { journal } from "../../base/db/journal.ts";
import { hasOpenSnapshot, proposalRef } from "../../base/db/proposals.ts";
import { findRun, unfinishedRuns } from "../../base/db/runs.ts";
import { findTask, rootsWithTasks } from "../../base/db/tasks.ts";
import type { Context } from "../../workspaces/context.ts";
import { dismissResident } from "../../runs/resident.ts";
import { listWorkspaces } from "../../workspaces/registry.ts";
import { collectWorktrees, worktreeUsage } from "../../worktree/pool/collect.ts";
import { diskUse } from "../../worktree/files.ts";
import { countExpired, pruneBatch } from "./retention.ts";

/** In bytes. */
const diskUsageSchema = z.record(
  z.enum(["database", "logs", "private_stores", "worktrees", "preparation_caches"]),
  z.number(),
);

export const collectedSchema = z.object({
  state_dir: z.string(),
  retention_days: z.number(),
  /** With a dry run, how many would be. */
  pruned_tasks: z.number(),
  before: diskUsageSchema,
  after: diskUsageSchema.optional(),
  /** What could not be cleaned, and why. It is left as it is. */
  problems: z.array(z.string()),
});

export type DiskUsage = z.infer<typeof diskUsageSchema>;
export type Collected = z.infer<typeof collectedSchema>;

/** Shows and frees the state directory's space. Nothing that a run, a write or an open proposal needs is touched. */
export async function collectGarbage(context: Context, dryRun: boolean): Promise<Collected> {
  const { db, stateDir, config } = context;
  const roots = rootsWithTasks(db);
  const problems: string[] = [];
  const report = {
    state_dir: stateDir,
    retention_days: config.retention_days,
    before: await usage(stateDir),
    problems,
  };
  const pruned_tasks = roots.reduce((sum, root) => sum + countExpired(context, root), 0);
  if (dryRun) return { ...report, pruned_tasks };

  const attempt = (work: Promise<unknown>): Promise<unknown> =>
    work.catch((error) => problems.push(messageOf(error)));
  for (const root of roots) await attempt(pruneAll(context, root));
  for (const root of roots) await attempt(dismissResident(context, root));
  const busy = unfinishedRuns(db).map(({ root }) => repositoryHome(stateDir, root));
  const withSnapshots = roots
    .filter((root) => hasOpenSnapshot(db, root))
    .map((root) => repositoryHome(stateDir, root));
  for (const home of entriesOf(stateDir, "repositories")) {
    const keepLfs = busy.includes(home) || withSnapshots.includes(home);
    problems.push(...(await collectWorktrees(home, { idle: true, keepLfs })).failures);
    removeStaleScratch(context, home);
    // A run's snapshot is in the store before any ref holds it.
    if (!busy.includes(home)) await attempt(compactStore(context, home));
  }
  // Every server loads this module, and few need execa.
  const { collectContainers } = await import("../../sandbox/container/collect.ts");
  problems.push(...(await collectContainers(stateDir, listWorkspaces(context))));
  for (const log of entriesOf(stateDir, "logs")) {
    const runId = /([0-9a-f-]{36})[^/\\]*$/.exec(log)?.[1] ?? "";
    if (!findRun(db, runId) && isStale(context, statSync(log).mtimeMs)) rmSync(log);
  }
  compactDatabase(db);
  return { ...report, pruned_tasks, after: await usage(stateDir) };
}

async function pruneAll(context: Context, root: string): Promise<void> {
  while ((await pruneBatch(context, root)) > 0);
}

/**
 * A log or ref with no database row may belong to a running call, or to a database that was moved aside. So it too is
 * kept for the retention period.
 */
function isStale({ config }: Context, madeAt: number): boolean {
  return Date.now() - madeAt > Math.max(config.retention_days, 1) * DAY_MS;
}

async function compactStore(context: Context, home: string): Promise<void> {
  const store = storeTarget(home);
  if (!existsSync(store.gitDir)) return;
  const prefix = proposalRef("");
  const listed = await gitText(store, ["for-each-ref", "--format=%(refname) %(committerdate:unix)", prefix]);
  const orphans = [...listed.matchAll(/^(\S+) (\d+)$/gm)].flatMap(([, ref = "", seconds]) =>
    !findTask(context.db, ref.slice(prefix.length)) && isStale(context, Number(seconds) * 1000) ? [ref] : [],
  );
  await deleteRefs(store, orphans);
  await compactObjects(store);
}

/** The folders are listed before the journal is read, so one of a write that has just begun is never among them. */
function removeStaleScratch({ db }: Context, home: string): void {
  const folders = entriesOf(home, "writes");
  const open = journal.all(db).map(({ intent }) => intent?.token);
  for (const folder of folders) {
    if (!open.includes(basename(folder))) rmSync(folder, { recursive: true, force: true });
  }
}

function entriesOf(parent: string, name: string): string[] {
  const folder = join(parent, name);
  return existsSync(folder) ? readdirSync(folder).map((entry) => join(folder, entry)) : [];
}

async function usage(stateDir: string): Promise<DiskUsage> {
  const bytes = {
    database: await diskUse(databaseFile(stateDir)),
    logs: 0,
    private_stores: 0,
    worktrees: 0,
    preparation_caches: 0,
  };
  for (const folder of ["logs", "evidence", "images"]) bytes.logs += await diskUse(join(stateDir, folder));
  for (const home of entriesOf(stateDir, "repositories")) {
    const { active_bytes, idle_bytes, cache_bytes } = await worktreeUsage(home);
    bytes.private_stores += await diskUse(storeTarget(home).gitDir);
    bytes.worktrees += active_bytes + idle_bytes;
    bytes.preparation_caches += cache_bytes;
  }
  return bytes;
}
