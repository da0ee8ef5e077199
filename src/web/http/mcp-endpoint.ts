import {
  createMcpHandler,
  INVALID_REQUEST,
  isLegacyRequest,
  PARSE_ERROR,
  type Server,
} from "@modelcontextprotocol/server";
import { toErrorBody } from "../../base/errors.ts";
import { MAX_MESSAGE_BYTES } from "../../base/limits.ts";
import type { Exchange } from "./app.ts";
import { readBody } from "./body.ts";
import { messageTooLarge } from "../../mcp/call.ts";
import { createSessions, rpcError } from "./mcp-sessions.ts";

export interface McpEndpoint {
  answer: (c: Exchange) => Promise<Response>;
  /** Ends every session, stream and wait. */
  close: () => Promise<void>;
}

/** Answers the requests of one caller that were admitted to `/mcp`, in whichever revision they come. */
export function mcpEndpoint(createServer: () => Server): McpEndpoint {
  const sessions = createSessions(createServer);
  const stateless = createMcpHandler(createServer, { legacy: "reject" });
  return {
    async answer(c) {
      if (c.req.method !== "POST") return sessions.answer(c, undefined);
      const bytes = await readBody(c, MAX_MESSAGE_BYTES);
      if (!bytes) return refuseTooLarge(c);
      let parsedBody: unknown;
      try {
        parsedBody = JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(bytes));
      } catch {
        return rpcError(400, PARSE_ERROR, "The body is not JSON in UTF-8.");
      }
      if (await isLegacyRequest(c.req.raw, parsedBody)) return sessions.answer(c, parsedBody);
      return stateless.fetch(c.req.raw, { parsedBody });
    },
    async close() {
      await Promise.all([sessions.close(), stateless.close()]);
    },
  };
}

function refuseTooLarge(c: Exchange): Response {
  const error = toErrorBody(messageTooLarge());
  c.var.recordRefusal(error.code, error.message);
  return rpcError(413, INVALID_REQUEST, error.message, error);
}
