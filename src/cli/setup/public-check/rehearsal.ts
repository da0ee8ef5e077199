import * as z from "zod";
import { plural } from "../../../base/text.ts";
import { VERSION } from "../../../base/version.ts";
import { browsers, pairingCodes, signIns } from "../../../base/db/sign-ins.ts";
import { revoke } from "../../../web/http/admissions.ts";
import { digestOfCode, issueCode } from "../../../web/http/pairing/codes.ts";
import { type PublicSite, resourceOf } from "../../../web/http/public-site.ts";
import { digestOfSecret, newSecret } from "../../../web/http/secrets.ts";
import { Visitor } from "./visitor.ts";

/** Its name in the ledger, and as the app that signs in. */
const CLIENT = "doctor";
const NAME = "patchgate doctor";

/** The code is read from the redirect, which is never followed. */
const REDIRECT_URI = "http://127.0.0.1/callback";

const JSON_BODY = { "content-type": "application/json" };
const tokensSchema = z.object({ access_token: z.string(), refresh_token: z.string() });

/** What the owner's browser and an app do, in order, through the tunnel. Each step throws or says what it saw. */
export class Rehearsal implements Disposable {
  readonly #site: PublicSite;
  readonly #browser: Visitor;
  readonly #app: Visitor;
  #code = "";
  #clientId = "";
  #token = "";

  constructor(site: PublicSite) {
    this.#site = site;
    this.#browser = new Visitor(site.origin);
    this.#app = new Visitor(site.origin);
  }

  async reach(): Promise<string> {
    await this.#app.json("/healthz", 200, z.object({ status: z.literal("ok") }));
    return `${this.#site.origin} answers, with a valid certificate`;
  }

  async discover(): Promise<string> {
    const { origin } = this.#site;
    const path = "/.well-known/oauth-protected-resource/mcp";
    const { headers } = await this.#app.visit("/mcp", 401, { method: "POST" });
    const challenge = headers.get("www-authenticate") ?? "missing";
    if (!challenge.includes(`"${origin}${path}"`))
      throw new Error(`WWW-Authenticate does not lead to ${origin}${path}. It is ${challenge}`);
    await this.#app.json(path, 200, z.object({ resource: z.literal(resourceOf(origin)) }));
    await this.#app.json(
      "/.well-known/oauth-authorization-server",
      200,
      z.object({ issuer: z.literal(origin) }),
    );
    return "a request without a token is refused, and led to the sign-in";
  }

  async passBotRules(): Promise<string> {
    for (const agent of ["Claude-User", "ChatGPT-User"])
      await this.#app.visit("/mcp", 401, { method: "POST", headers: { "user-agent": agent } });
    return "the user agents of the chat hosts reach the server";
  }

  async pair(): Promise<string> {
    await this.#browser.visit("/api/inbox", 401);
    this.#code = issueCode(this.#site, CLIENT).code;
    await this.#browser.submit("/pair", 200, { code: this.#code });
    await this.#browser.visit("/api/inbox", 200);
    return "the review page opens for a paired browser only";
  }

  async signIn(): Promise<string> {
    const { client_id } = await this.#app.json("/oauth/register", 201, z.object({ client_id: z.string() }), {
      method: "POST",
      headers: JSON_BODY,
      body: JSON.stringify({ client_name: NAME, redirect_uris: [REDIRECT_URI] }),
    });
    this.#clientId = client_id;
    const shared = { client_id, redirect_uri: REDIRECT_URI, resource: resourceOf(this.#site.origin) };
    const code_verifier = newSecret();
    const pkce = { code_challenge: digestOfSecret(code_verifier), code_challenge_method: "S256" };
    const query = new URLSearchParams({ ...shared, ...pkce, response_type: "code" });
    const { url } = await this.#browser.visit(`/oauth/authorize?${query.toString()}`, 200);
    const consent = { decision: "allow", workspaces: "all", access: "read" };
    const { headers } = await this.#browser.submit(url.pathname, 303, consent);
    const code = URL.parse(headers.get("location") ?? "")?.searchParams.get("code") ?? "";

    const exchange = (fields: Record<string, string>): Promise<z.infer<typeof tokensSchema>> =>
      this.#app.json("/oauth/token", 200, tokensSchema, {
        method: "POST",
        body: new URLSearchParams(fields),
      });
    const { refresh_token } = await exchange({
      ...shared,
      grant_type: "authorization_code",
      code,
      code_verifier,
    });
    this.#token = (await exchange({ client_id, grant_type: "refresh_token", refresh_token })).access_token;
    return "an app registered, was allowed, and refreshed its token";
  }

  async callMcp(): Promise<string> {
    const authorization = `Bearer ${this.#token}`;
    const headers = { ...JSON_BODY, accept: "application/json, text/event-stream", authorization };
    const message = (method: string, params: object): string =>
      JSON.stringify({ jsonrpc: "2.0", id: 1, method, params });
    const hello = {
      protocolVersion: "2025-11-25",
      capabilities: {},
      clientInfo: { name: NAME, version: VERSION },
    };
    const opened = await this.#app.visit("/mcp", 200, {
      method: "POST",
      headers,
      body: message("initialize", hello),
    });
    const listSchema = z.object({ result: z.object({ tools: z.array(z.unknown()) }) });
    const { result } = await this.#app.json("/mcp", 200, listSchema, {
      method: "POST",
      headers: { ...headers, "mcp-session-id": opened.headers.get("mcp-session-id") ?? "" },
      body: message("tools/list", {}),
    });
    await this.#app.visit("/api/inbox", 401, { headers: { authorization } });
    return `a read-only token lists ${plural(result.tools.length, "tool")}, and does not open the review page`;
  }

  /** Voids the pairing code, and revokes the sign-in and the browser that the rehearsal made, however far it came. */
  [Symbol.dispose](): void {
    const { db } = this.#site;
    pairingCodes.remove(db, { digest: digestOfCode(this.#code) });
    const cookies = [...this.#browser.cookies.values()];
    revoke(db, CLIENT, {
      sign_ins: signIns.all(db, { client_id: this.#clientId }),
      browsers: cookies.flatMap((secret) => browsers.all(db, { digest: digestOfSecret(secret) })),
    });
  }
}
