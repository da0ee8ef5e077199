import { debug } from "../../../base/debug.ts";
import { PatchgateError } from "../../../base/errors.ts";
import { shortId } from "../../../base/text.ts";
import { isLive, type SignIn, signIns } from "../../../base/db/sign-ins.ts";
import { type McpEndpoint, mcpEndpoint } from "../mcp-endpoint.ts";
import { createServer } from "../../../mcp/server.ts";
import { TOOL_SETS } from "../../../mcp/tool-sets.ts";
import type { Service } from "../../../mcp/tool.ts";
import { limitedTo } from "../../../operations/repositories.ts";

/** These would reach past the workspaces that the owner chose. */
const ADD_WORKSPACES = ["bind_project", "create_project"];

/** Another process revokes a sign-in. Its next request is refused, and its waits end within this time. */
const CHECK_EVERY_MS = 500;

/** The time that the calls of a revoked sign-in get to answer, before their streams are closed. */
const LAST_ANSWERS_MS = 5000;

/** Each sign-in has an endpoint of its own, so that none can use another's sessions, and each can be closed. */
export function signInEndpoints(service: Service): (signIn: SignIn) => McpEndpoint {
  const { db } = service;
  const endpoints = new Map<string, { endpoint: McpEndpoint; ending: AbortController }>();

  function endRevoked(): void {
    if (endpoints.size === 0 || !db.isFree("read")) return;
    const live = new Set(signIns.all(db).flatMap((signIn) => (isLive(signIn) ? [signIn.id] : [])));
    for (const [id, { endpoint, ending }] of endpoints) {
      if (live.has(id)) continue;
      endpoints.delete(id);
      ending.abort(signInEnded());
      const close = (): void =>
        void endpoint.close().catch((error: unknown) => debug("Streams stay open", error));
      setTimeout(close, LAST_ANSWERS_MS).unref();
    }
  }
  setInterval(() => {
    try {
      endRevoked();
    } catch (error) {
      debug("Sign-ins were not checked", error);
    }
  }, CHECK_EVERY_MS).unref();

  return (signIn) => {
    const known = endpoints.get(signIn.id);
    if (known) return known.endpoint;
    const ending = new AbortController();
    const endpoint = mcpEndpoint(() => createServer(serviceFor(service, signIn, ending.signal)));
    endpoints.set(signIn.id, { endpoint, ending });
    return endpoint;
  };
}

function signInEnded(): PatchgateError {
  return new PatchgateError(
    "WRITE_NOT_AUTHORIZED",
    "This sign-in was revoked during the call, so its result is not told.",
    "Tell the user. They can see the outcome on the review page, and connect this app again.",
  );
}

function serviceFor(service: Service, { id, name, roots, read_only }: SignIn, ended: AbortSignal): Service {
  return {
    ...(roots ? limitedTo(service, roots) : service),
    tools: service.tools
      .filter(TOOL_SETS[read_only ? "read-only" : "all"])
      .filter((tool) => !roots || !ADD_WORKSPACES.includes(tool.name)),
    // The id keeps a client that calls itself "terminal" from passing for one in the ledger.
    signIn: { id, client: `${name} (${shortId(id)})`, ended },
  };
}
