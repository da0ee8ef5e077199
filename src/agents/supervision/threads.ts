import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { PatchgateError } from "../../base/errors.ts";
import { operationStep } from "../../base/next-step.ts";
import { isOwnThread } from "../../base/db/turns.ts";
import { executorNamed } from "../executors/choose.ts";
import type { ThreadPage, ThreadQuery } from "../executors/codex/threads.ts";
import type { Executor } from "../../workspaces/executor-settings.ts";
import { agentEnvironment } from "../executors/environment.ts";
import { enterWorkspace } from "../../changes/proposals/enter.ts";
import { redact } from "../../base/secrets/scan.ts";
import type { Context } from "../../workspaces/context.ts";
import type { Workspace } from "../../workspaces/workspace.ts";

const PAGE_SIZE = 25;
const TITLE_CHARS = 200;

interface ThreadList {
  threads: { thread_id: string; title: string; updated_at: string }[];
  next_cursor?: string;
}

/** The user's Codex conversations in one workspace. Those held anywhere else are never shown. */
export async function listExecutorThreads(
  context: Context,
  workspaceId: string,
  { query, cursor }: { query?: string; cursor?: string },
): Promise<ThreadList> {
  const workspace = await enterWorkspace(context, workspaceId);
  const executor = executorNamed(context.config, "codex");
  const page = await askCodex(workspace, executor, { text: query, cursor, limit: PAGE_SIZE });
  const threads = page.data.map(async ({ id, name, preview, updatedAt }) => ({
    thread_id: id,
    title: (await redact(name ?? preview)).slice(0, TITLE_CHARS).toWellFormed(),
    updated_at: new Date(updatedAt * 1000).toISOString(),
  }));
  return { threads: await Promise.all(threads), next_cursor: page.nextCursor ?? undefined };
}

/** A thread of another project would tell the caller what was said there, so it is as unknown as a made-up one. */
export async function requireThread(
  { db }: Context,
  workspace: Workspace,
  executor: Executor,
  id: string,
): Promise<void> {
  if (isOwnThread(db, workspace.root, id)) return;
  if ((await askCodex(workspace, executor, { id, limit: PAGE_SIZE })).data.length > 0) return;
  throw new PatchgateError(
    "INVALID_ARGUMENT",
    `${workspace.id} has no Codex conversation with the thread_id ${JSON.stringify(id.slice(0, 100))}.`,
    operationStep("list_executor_threads", { workspace_id: workspace.id }, "see those that it has"),
  );
}

async function askCodex(
  workspace: Workspace,
  executor: Executor,
  query: Omit<ThreadQuery, "folder">,
): Promise<ThreadPage> {
  const { listThreads } = await import("../executors/codex/threads.ts");
  // Every server loads this module, and few need execa.
  const { startChild } = await import("../../base/process/child.ts");
  const scratch = await mkdtemp(join(tmpdir(), "patchgate-threads-"));
  try {
    const env = agentEnvironment(executor, workspace, workspace.root);
    return await listThreads(
      executor,
      { launch: startChild, scratch, env },
      { ...query, folder: workspace.root },
    );
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}
