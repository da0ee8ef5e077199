import {
  INVALID_REQUEST,
  PROTOCOL_VERSION_META_KEY,
  type JSONRPCMessage,
  type Transport,
} from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { debug } from "../base/debug.ts";
import { MAX_MESSAGE_BYTES } from "../base/limits.ts";
import { errorResult, messageTooLarge } from "./call.ts";
import { readLines, type InputLine } from "./lines.ts";
import { idAtEnds, parseMessage } from "./message.ts";
import { createServer } from "./server.ts";
import type { Service } from "./tool.ts";

/**
 * The SDK holds a connection to the revision of its first message, but a tunnel shares one process among all its
 * callers. So each kind of revision has a connection of its own, and every message goes to the one that it claims.
 */
export function serveOverStdio(service: Service): void {
  const withSession = connect(service, "serve");
  const stateless = connect(service, "reject");

  function deliver(message: JSONRPCMessage): void {
    // A cancellation need not name its revision, and a connection ignores one for a request that it does not have.
    const isCancellation = "method" in message && message.method === "notifications/cancelled";
    const isStateless = "method" in message && PROTOCOL_VERSION_META_KEY in (message.params?._meta ?? {});
    if (isStateless || isCancellation) stateless.onmessage?.(message);
    if (!isStateless) withSession.onmessage?.(message);
  }

  async function serve(): Promise<void> {
    for await (const line of readLines(process.stdin, MAX_MESSAGE_BYTES)) {
      const parsed = line.bytes
        ? parseMessage(line.bytes, line)
        : { rejection: refuseOversized(service, line) };
      if (parsed && "message" in parsed) deliver(parsed.message);
      else if (parsed) await send({ jsonrpc: "2.0", ...parsed.rejection });
    }
  }

  // When either direction ends, the calls under way are cancelled and the process is free to exit.
  process.stdout.on("error", () => process.stdin.destroy());
  void serve()
    .catch((error: unknown) => debug("The connection broke", error))
    .finally(() => Promise.all([withSession.close(), stateless.close()]));
}

function connect(service: Service, legacy: "serve" | "reject"): Transport {
  const transport: Transport = {
    start: async () => undefined,
    send,
    close: async () => transport.onclose?.(),
  };
  serveStdio(() => createServer(service), { transport, legacy });
  return transport;
}

function send(message: object): Promise<void> {
  return new Promise((resolve) => process.stdout.write(`${JSON.stringify(message)}\n`, () => resolve()));
}

/** As a tool's refusal where the request's id is known, since a host shows that to its model. */
function refuseOversized({ tools }: Service, line: InputLine): object {
  const [id, error] = [idAtEnds(line), messageTooLarge()];
  if (id === null) return { id, error: { code: INVALID_REQUEST, message: error.message } };
  return { id, result: { ...errorResult(error, tools), resultType: "complete" } };
}
