import { once } from "node:events";
import type { IncomingMessage } from "node:http";
import { get } from "node:https";
import { HttpsProxyAgent } from "https-proxy-agent";
import { errors } from "oidc-provider";
import * as z from "zod";
import { DAY_MS } from "../../../base/limits.ts";
import { findRecord, saveRecord } from "../../../base/db/oauth-records.ts";
import { proxyFor, proxyInEnvironment } from "../../../sandbox/network/owner-network.ts";
import type { PublicSite } from "../public-site.ts";
import { minuteCounter } from "../rate-limit.ts";
import { quote } from "../refusals.ts";

const DEFAULT_HOSTS = ["chatgpt.com", "claude.ai"];

/** What the hosts' own documents say. It stands in until one has been fetched, since their sites refuse some networks. */
const KNOWN_CLIENTS = new Map([
  [
    "https://chatgpt.com/oauth/client.json",
    { client_name: "ChatGPT", redirect_uris: ["https://chatgpt.com/connector_platform_oauth_redirect"] },
  ],
  [
    "https://claude.ai/oauth/mcp-oauth-client-metadata",
    { client_name: "Claude", redirect_uris: ["https://claude.ai/api/mcp/auth_callback"] },
  ],
  [
    "https://claude.ai/oauth/claude-code-client-metadata",
    { client_name: "Claude Code", redirect_uris: ["http://localhost/callback", "http://127.0.0.1/callback"] },
  ],
]);

export const MAX_DOCUMENT_BYTES = 16 * 1024;

/** Claude waits 10 s for a token, which leaves time to answer from the last good copy. */
const FETCH_MS = 4000;
const FETCHES_PER_MINUTE = 60;
const KEEP_COPY_MS = 30 * DAY_MS;

const documentSchema = z.looseObject({ client_id: z.string(), redirect_uris: z.array(z.string()).min(1) });

interface ClientDocuments {
  /** Throws unless the address is HTTPS on an allowed host. */
  requireAllowed: (url: string) => true;
  /** The provider makes every network request through this. */
  fetch: (url: string | URL | Request) => Promise<Response>;
}

/** Client ID metadata documents. A host is a name with its port, if that is not 443. */
export function clientDocuments({ db, origin }: PublicSite, ownersHosts: readonly string[]): ClientDocuments {
  const hosts = [...DEFAULT_HOSTS, ...ownersHosts];
  const count = minuteCounter();

  function requireAllowed(url: string): true {
    const { protocol, host } = new URL(url);
    if (protocol === "https:" && hosts.includes(host)) return true;
    throw new errors.InvalidClient(
      `Client documents are not fetched from ${quote(host)}. The owner can allow that host with --client-host.`,
    );
  }

  async function read(url: string): Promise<Record<string, unknown>> {
    const key = { origin, kind: "ClientDocument", key: url };
    try {
      if (count("fetches") > FETCHES_PER_MINUTE) throw new Error("too many were fetched this minute");
      const signal = AbortSignal.timeout(FETCH_MS);
      const payload = await download(url, signal).catch((error: unknown) => {
        throw signal.aborted ? signal.reason : error;
      });
      saveRecord(db, { ...key, payload, sign_in: null, expires_at: Date.now() + KEEP_COPY_MS });
      return payload;
    } catch (error) {
      // An outage of the client's site must not sign its users out.
      const copy = findRecord(db, key);
      if (copy) return copy.payload;
      const known = KNOWN_CLIENTS.get(url);
      if (known) return { client_id: url, ...known };
      throw error;
    }
  }

  return {
    requireAllowed,
    async fetch(input) {
      const url = input instanceof Request ? input.url : input.toString();
      requireAllowed(url);
      return Response.json(await read(url));
    },
  };
}

/** No redirect is followed, since it could leave the allowed hosts. Node's `fetch` would ignore the owner's proxy. */
async function download(url: string, signal: AbortSignal): Promise<Record<string, unknown>> {
  const { hostname, port } = new URL(url);
  const proxy = proxyFor(proxyInEnvironment(), hostname, Number(port || 443), false);
  const request = get(url, {
    headers: { accept: "application/json", "user-agent": "Patchgate" },
    agent: proxy === undefined ? undefined : new HttpsProxyAgent(proxy, { signal }),
    signal,
  });
  // A later error also ends the response, which is where it is noticed.
  request.on("error", () => {});
  const [response] = (await once(request, "response", { signal })) as [IncomingMessage];
  if (response.statusCode !== 200) {
    response.destroy();
    throw new Error(`its host answered ${response.statusCode}`);
  }
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of response as AsyncIterable<Uint8Array>) {
    size += chunk.length;
    if (size > MAX_DOCUMENT_BYTES) throw new Error(`it is larger than ${MAX_DOCUMENT_BYTES} bytes`);
    chunks.push(chunk);
  }
  const document = documentSchema.safeParse(JSON.parse(Buffer.concat(chunks).toString())).data;
  if (document?.client_id !== url) throw new Error("it lacks redirect_uris, or has another client_id");
  return document;
}
