import * as z from "zod";
import type { Host } from "../assignment.ts";
import type { Executor } from "../../../workspaces/executor-settings.ts";
import { AgentProcess } from "../process.ts";
import { APP_SERVER, AppServer } from "./server.ts";

const pageSchema = z.object({
  data: z.array(
    z.object({
      id: z.string(),
      name: z.string().nullish(),
      preview: z.string(),
      cwd: z.string(),
      updatedAt: z.number(),
    }),
  ),
  nextCursor: z.string().nullish(),
});

export type ThreadPage = z.infer<typeof pageSchema>;

export interface ThreadQuery {
  /** Only conversations that were held in exactly this folder are listed. */
  folder: string;
  id?: string;
  text?: string;
  cursor?: string;
  limit: number;
}

/** The user's Codex conversations, the latest first. No thread is opened, so nothing of theirs is started. */
export async function listThreads(
  executor: Executor,
  host: Host,
  { folder, id, text, cursor, limit }: ThreadQuery,
): Promise<ThreadPage> {
  if (id !== undefined && !z.guid().safeParse(id).success) return { data: [] };
  const agent = new AgentProcess(executor, host, { args: APP_SERVER, cwd: host.scratch });
  try {
    const server = new AppServer(executor, agent);
    await server.initialize();
    const params = {
      cwd: folder,
      includedThreadIds: id === undefined ? undefined : [id],
      searchTerm: text,
      cursor,
      limit,
      sortKey: "updated_at",
      modelProviders: [],
      sourceKinds: ["cli", "vscode", "exec", "appServer"],
    };
    const page = await server.request("thread/list", params, pageSchema);
    // An older Codex ignores the filters that it does not know.
    const data = page.data.filter((thread) => thread.cwd === folder && (id ?? thread.id) === thread.id);
    return { ...page, data };
  } finally {
    await agent.stop();
  }
}
