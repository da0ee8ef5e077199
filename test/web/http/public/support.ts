import { hash, randomBytes } from "node:crypto";
import which from "which";
import { expect } from "vitest";
import { issueCode } from "../../../../src/web/http/pairing/codes.ts";
import { entries, INITIALIZE, start } from "../../../mcp/support.ts";
import { createSite, until } from "../../../support/gate.ts";
import { scratch, writeFiles } from "../../../support/repo.ts";

/** Nothing is ever sent to these: requests for the origin go to the server's port, and no redirect is followed there. */
export const ORIGIN = "https://gate.test";
export const CALLBACK = "https://app.test/callback";

/** A PATH with nothing but these programs, so that no agent of this machine is found. */
export function pathWith(...names) {
  const folder = scratch();
  writeFiles(folder, Object.fromEntries(names.map((name) => [name, { symlink: which.sync(name) }])));
  return folder;
}

/** The built server with `--public-url`, and a `fetch` that takes the place of its tunnel. */
export async function servePublic(site = createSite(), { origin = ORIGIN, args = [], env = {} }: any = {}) {
  const { child, output, closed } = start(site, ["serve", "--http", "0", "--public-url", origin, ...args], {
    PATH: pathWith("git"),
    ...env,
  });
  await until(() => /patchgate pair/.test(output.stderr) || child.exitCode !== null);
  const local = /Point the tunnel at (\S+),/.exec(output.stderr)?.[1];
  if (!local) throw new Error(output.stderr);

  const send = (address, init: any = {}) => {
    const url = new URL(address, origin);
    expect(url.origin).toBe(origin);
    return fetch(local + url.pathname + url.search, { ...init, redirect: "manual" });
  };
  const post = async (path, fields) => {
    const response = await send(path, { method: "POST", body: new URLSearchParams(defined(fields)) });
    return { status: response.status, ...JSON.parse((await response.text()) || "{}") };
  };

  const server = {
    site,
    origin,
    local,
    output,
    send,
    post,
    stop: () => (child.kill(), closed),
    code: () => issueCode({ db: site.db, origin }, "test").code,
    refusals: () => entries(site).filter(({ action }) => action === "connect"),
    async register(metadata: any = {}, headers = {}) {
      const response = await send("/oauth/register", {
        method: "POST",
        headers: { "content-type": "application/json", ...headers },
        body: JSON.stringify({ client_name: "App", redirect_uris: [CALLBACK], ...metadata }),
      });
      return { status: response.status, ...(await response.json()) };
    },
    /** An authorization request, and the token request that belongs to it. */
    request(client_id, params: any = {}) {
      const code_verifier = randomBytes(32).toString("base64url");
      const { redirect_uri = CALLBACK } = params;
      const shared = { client_id, redirect_uri, resource: `${origin}/mcp` };
      const query = {
        ...shared,
        response_type: "code",
        state: "s",
        code_challenge: hash("sha256", code_verifier, "base64url"),
        code_challenge_method: "S256",
        ...params,
      };
      return {
        url: `/oauth/authorize?${new URLSearchParams(defined(query))}`,
        redeem: (code, changes = {}) =>
          post("/oauth/token", {
            ...shared,
            grant_type: "authorization_code",
            code,
            code_verifier,
            ...changes,
          }),
      };
    },
    async pairedBrowser() {
      const browser = createBrowser(server);
      expect((await browser.submit("/pair", { code: server.code() })).status).toBe(200);
      return browser;
    },
    /** Registers a client unless one is given, and takes it through the consent to its tokens. */
    async signIn({ browser, client_id, params, choice }: any = {}) {
      browser ??= await server.pairedBrowser();
      client_id ??= (await server.register()).client_id;
      const request = server.request(client_id, params);
      const tokens = await request.redeem((await browser.consent(request.url, choice)).get("code"));
      expect(tokens).toMatchObject({ status: 200, token_type: "Bearer" });
      return { ...tokens, client_id, browser };
    },
    refresh: ({ client_id, refresh_token }, changes = {}) =>
      post("/oauth/token", { grant_type: "refresh_token", client_id, refresh_token, ...changes }),
    async initialize(token, headers = {}) {
      const response = await send("/mcp", {
        method: "POST",
        headers: {
          ...(token && { authorization: `Bearer ${token}` }),
          "content-type": "application/json",
          accept: "application/json, text/event-stream",
          ...headers,
        },
        body: JSON.stringify(INITIALIZE),
      });
      await response.text();
      return response;
    },
    admits: async (token) => (await server.initialize(token)).status === 200,
  };
  return server;
}

/** Keeps cookies, and follows redirects for as long as they stay on the server. */
export function createBrowser({ send, origin }) {
  const cookies = new Map();
  const setCookies: string[] = [];
  const cookie = () => [...cookies].map((pair) => pair.join("=")).join("; ");

  async function open(address, init: any = {}) {
    const headers = defined({ accept: "text/html", cookie: cookie(), ...init.headers });
    const response = await send(address, { ...init, headers });
    for (const line of response.headers.getSetCookie()) {
      setCookies.push(line);
      const [, name, value] = /^([^=]+)=([^;]*)/.exec(line)!;
      cookies.set(name, value);
    }
    const text = await response.text();
    const location = response.headers.has("location") && new URL(response.headers.get("location"), origin);
    if (location && location.origin === origin) return open(location.href);
    return { status: response.status, headers: response.headers, text, address, location };
  }

  const submit = (address, fields, headers = {}) =>
    open(address, { method: "POST", body: new URLSearchParams(fields), headers: { origin, ...headers } });

  return {
    open,
    submit,
    cookie,
    setCookies,
    /** Gives the parameters that the client gets back. */
    async consent(url, choice = {}) {
      const page = await open(url);
      expect(page.status, page.text).toBe(200);
      const { location } = await submit(page.address, { ...ALLOW, ...choice });
      return location.searchParams;
    },
    async api(name, command?, headers = {}) {
      const { status, text } = await open(`/api/${name}`, {
        ...(command && { method: "POST", body: JSON.stringify(command) }),
        headers: { accept: "*/*", ...(command && { origin }), ...headers },
      });
      return { status, json: JSON.parse(text) };
    },
  };
}

export const ALLOW = { decision: "allow", workspaces: "all", access: "full", keep: "on" };

function defined(fields) {
  return Object.fromEntries(Object.entries<any>(fields).filter(([, value]) => value !== undefined));
}
