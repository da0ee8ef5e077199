import type { MiddlewareHandler } from "hono";
import type { Exchange } from "./app.ts";
import { refuse } from "./refusals.ts";

/** Past this much excess, the connection is cut. */
const MAX_EXCESS_BYTES = 32 * 1024 * 1024;

/**
 * The body, or undefined if it is longer than `maxBytes`. The excess is read and dropped, because a client that is
 * cut off while it sends never sees the refusal. Hono's own `bodyLimit` leaves it unread.
 */
export async function readBody(c: Exchange, maxBytes: number): Promise<Buffer | undefined> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of c.env.incoming as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size <= maxBytes) chunks.push(chunk);
    if (size > maxBytes + MAX_EXCESS_BYTES) break;
  }
  return size <= maxBytes ? Buffer.concat(chunks) : undefined;
}

declare module "hono" {
  interface ContextVariableMap {
    /** Set by `requireBody`. */
    body: string;
  }
}

export function requireBody(maxBytes: number): MiddlewareHandler {
  return async (c: Exchange, next) => {
    const body = await readBody(c, maxBytes);
    if (!body) return refuse(c, "LIMIT_EXCEEDED", `The request is larger than ${maxBytes} bytes.`);
    c.set("body", body.toString());
    return next();
  };
}
