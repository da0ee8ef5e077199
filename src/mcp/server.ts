import { Server, type ServerContext } from "@modelcontextprotocol/server";
import { VERSION } from "../base/version.ts";
import type { Caller } from "../workspaces/context.ts";
import { errorResult } from "./call.ts";
import { serveCard } from "./card.ts";
import { runWithApproval } from "./elicitation.ts";
import { instructionsFor } from "./instructions.ts";
import { listTool } from "./listing.ts";
import { peerOf } from "./peer.ts";
import { getPrompt, listPrompts } from "./prompts.ts";
import type { Service } from "./tool.ts";

const PROGRESS_EVERY_MS = 5000;

/** The SDK's low-level server, because argument errors and published schemas must have the contract's shape. */
export function createServer(service: Service): Server {
  const { tools, signIn } = service;
  const server = new Server(
    { name: "patchgate", version: VERSION },
    { capabilities: { tools: {}, prompts: {} }, instructions: instructionsFor(tools) },
  );
  server.setRequestHandler("tools/list", () => ({ tools: tools.map(listTool) }));
  server.setRequestHandler("tools/call", async ({ params }, request) => {
    const peer = peerOf(server, request);
    const caller: Caller = {
      client: signIn?.client ?? peer.name,
      signIn: signIn?.id,
      hasDialog: peer.showsForms,
      signal: signIn ? AbortSignal.any([request.mcpReq.signal, signIn.ended]) : request.mcpReq.signal,
      onProgress: progressSender(request),
    };
    // Whatever fails, the answer is a result in the contract's shape.
    const result = await runWithApproval(service, caller, params, peer, request).catch((error: unknown) =>
      errorResult(error, tools),
    );
    return signIn?.ended.aborted ? errorResult(signIn.ended.reason, tools) : result;
  });
  server.setRequestHandler("prompts/list", () => ({ prompts: listPrompts(tools) }));
  server.setRequestHandler("prompts/get", ({ params }) =>
    getPrompt(tools, params.name, params.arguments ?? {}),
  );
  serveCard(server);
  return server;
}

/** Sends progress where it was asked for: when the message changes, and now and then while it does not. */
function progressSender({ mcpReq }: ServerContext): Caller["onProgress"] {
  const progressToken = mcpReq._meta?.progressToken;
  if (progressToken === undefined) return undefined;
  let last = { message: "", at: 0, progress: 0 };
  return (message) => {
    if (message === last.message && Date.now() - last.at < PROGRESS_EVERY_MS) return;
    last = { message, at: Date.now(), progress: last.progress + 1 };
    const params = { progressToken, progress: last.progress, message };
    mcpReq.notify({ method: "notifications/progress", params }).catch(() => undefined);
  };
}
