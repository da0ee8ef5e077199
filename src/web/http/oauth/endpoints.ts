import { debug } from "../../../base/debug.ts";
import { shortId } from "../../../base/text.ts";
import { isLive, type SignIn, signIns } from "../../../base/db/sign-ins.ts";
import { type McpEndpoint, mcpEndpoint } from "../mcp-endpoint.ts";
import { createServer } from "../../../mcp/server.ts";
import { TOOL_SETS } from "../../../mcp/tool-sets.ts";
import type { Service } from "../../../mcp/tool.ts";
import { limitedTo } from "../../../operations/repositories.ts";

/** These would reach past the workspaces that the owner chose. */
const ADD_WORKSPACES = ["bind_project", "create_project"];

/** Another process revokes a sign-in. Its next request is refused, and its open ones end within this time. */
const CHECK_EVERY_MS = 500;

/** Each sign-in has an endpoint of its own, so that none can use another's sessions, and each can be closed. */
export function signInEndpoints(service: Service): (signIn: SignIn) => McpEndpoint {
  const { db } = service;
  const endpoints = new Map<string, McpEndpoint>();

  async function closeEnded(): Promise<void> {
    if (endpoints.size === 0 || !db.isFree("read")) return;
    const live = new Set(signIns.all(db).flatMap((signIn) => (isLive(signIn) ? [signIn.id] : [])));
    for (const [id, endpoint] of endpoints) {
      if (live.has(id)) continue;
      endpoints.delete(id);
      await endpoint.close();
    }
  }
  const check = (): void =>
    void closeEnded().catch((error: unknown) => debug("Sign-ins were not checked", error));
  setInterval(check, CHECK_EVERY_MS).unref();

  return (signIn) => {
    const endpoint = endpoints.get(signIn.id) ?? mcpEndpoint(() => createServer(serviceFor(service, signIn)));
    endpoints.set(signIn.id, endpoint);
    return endpoint;
  };
}

function serviceFor(service: Service, { id, name, roots, read_only }: SignIn): Service {
  return {
    ...(roots ? limitedTo(service, roots) : service),
    tools: service.tools
      .filter(TOOL_SETS[read_only ? "read-only" : "all"])
      .filter((tool) => !roots || !ADD_WORKSPACES.includes(tool.name)),
    // The id keeps a client that calls itself "terminal" from passing for one in the ledger.
    client: `${name} (${shortId(id)})`,
  };
}
