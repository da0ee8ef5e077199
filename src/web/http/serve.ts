import { isIPv6 } from "node:net";
import { publicOrigins } from "../../base/db/sign-ins.ts";
import { mcpEndpoint } from "./mcp-endpoint.ts";
import { createServer } from "../../mcp/server.ts";
import type { Service } from "../../mcp/tool.ts";
import { type App, createApp, listen } from "./app.ts";
import { bearerToken, refuseToken } from "./guard.ts";
import { isSecret } from "./secrets.ts";
import { loadToken } from "./token.ts";

export interface HttpOptions {
  port: number;
  bind?: string;
  allowHost?: string[];
  /** False lets in every request whose Host and Origin pass. */
  token: boolean;
  /** The origin of a tunnel. OAuth then takes the place of the token. */
  publicUrl?: string;
  clientHost?: string[];
}

/** Resolves once the server listens. */
export async function serveOverHttp(
  service: Service,
  options: HttpOptions,
): Promise<{ url: string; tokenSource?: string }> {
  const { bind = "127.0.0.1", allowHost = [], publicUrl, clientHost = [] } = options;
  const host = isIPv6(bind) ? `[${bind}]` : bind;
  const app = createApp(service.db, "http", {
    // A page's Origin passes by an allowed name alone, and other local servers' pages share the loopback one.
    allowedHosts: ["127.0.0.1", "[::1]"].includes(host) ? allowHost : [host, ...allowHost],
    publicOrigin: publicUrl,
  });
  app.get("/healthz", (c) => c.json({ status: "ok" }));
  app.notFound((c) => c.json({ error: { code: "NOT_FOUND", message: "MCP is served at /mcp." } }, 404));

  let tokenSource: string | undefined;
  if (publicUrl) (await import("./serve-public.ts")).addPublicRoutes(app, service, publicUrl, clientHost);
  else tokenSource = addMcpBehindToken(app, service, options);

  const port = await listen(app, options.port, bind);
  if (publicUrl) publicOrigins.put(service.db, { origin: publicUrl });
  return { url: `http://${host}:${port}/mcp`, tokenSource };
}

/** Gives the place where the owner finds the token. */
function addMcpBehindToken(app: App, service: Service, options: HttpOptions): string | undefined {
  const secret = options.token ? loadToken(service.stateDir) : undefined;
  app.on(
    "ALL",
    ["/mcp", "/mcp/"],
    async (c, next) => {
      const given = bearerToken(c);
      return !secret || isSecret(given, secret.token) ? next() : refuseToken(c, given);
    },
    mcpEndpoint(() => createServer(service)).answer,
  );
  return secret?.source;
}
