import { randomUUID } from "node:crypto";
import {
  isInitializeRequest,
  WebStandardStreamableHTTPServerTransport,
  type Server,
} from "@modelcontextprotocol/server";
import * as z from "zod";
import type { Exchange } from "./app.ts";

interface Sessions {
  answer: (c: Exchange, body: unknown) => Promise<Response>;
  close: () => Promise<void>;
}

interface Session {
  transport: WebStandardStreamableHTTPServerTransport;
  /** Calls under way and event streams. */
  openResponses: number;
}

/**
 * Many clients never end a session, and some cannot renew one. So none times out: at this limit, the least recently
 * used idle one is closed.
 */
const MAX_SESSIONS = 100;

const cancellationSchema = z.object({
  method: z.literal("notifications/cancelled"),
  params: z.object({ requestId: z.union([z.string(), z.number()]) }),
});

/** Serves the revisions before 2026-07-28, in which a dialog's reply or a cancellation finds its call by the session. */
export function createSessions(createServer: () => Server): Sessions {
  /** The least recently used comes first. */
  const sessions = new Map<string, Session>();

  function makeRoom(): boolean {
    if (sessions.size < MAX_SESSIONS) return true;
    const idle = [...sessions].find(([, { openResponses }]) => openResponses === 0);
    if (!idle) return false;
    sessions.delete(idle[0]);
    void idle[1].transport.close();
    return true;
  }

  async function use(id: string, session: Session, c: Exchange, parsedBody: unknown): Promise<Response> {
    sessions.delete(id);
    sessions.set(id, session);
    session.openResponses++;
    c.env.outgoing.once("close", () => session.openResponses--);
    const response = await session.transport.handleRequest(c.req.raw, { parsedBody });
    // A cancelled call gets no answer, so nothing else would end its stream.
    const cancellation = cancellationSchema.safeParse(parsedBody).data;
    if (cancellation) session.transport.closeSSEStream(cancellation.params.requestId);
    return response;
  }

  async function begin(c: Exchange, body: unknown): Promise<Response> {
    if (!isInitializeRequest(body))
      return rpcError(400, -32_000, "Send initialize first, and then its Mcp-Session-Id header.");
    const id = randomUUID();
    const transport = new WebStandardStreamableHTTPServerTransport({ sessionIdGenerator: () => id });
    const server = createServer();
    server.onclose = () => sessions.delete(id);
    await server.connect(transport);
    if (!makeRoom()) {
      const message = `All ${MAX_SESSIONS} sessions are in use.`;
      c.var.recordRefusal("LIMIT_EXCEEDED", message);
      return rpcError(503, -32_000, message);
    }
    const response = await use(id, { transport, openResponses: 0 }, c, body);
    // The transport refused the request, such as for its Accept header.
    if (transport.sessionId === undefined) await server.close();
    return response;
  }

  return {
    async answer(c, body) {
      const id = c.req.header("mcp-session-id");
      if (id === undefined) return begin(c, body);
      const session = sessions.get(id);
      return session
        ? use(id, session, c, body)
        : rpcError(404, -32_001, "The session has ended. Initialize a new one.");
    },
    async close() {
      await Promise.all([...sessions.values()].map(({ transport }) => transport.close()));
    },
  };
}

export function rpcError(status: number, code: number, message: string, data?: unknown): Response {
  return Response.json({ jsonrpc: "2.0", id: null, error: { code, message, data } }, { status });
}
