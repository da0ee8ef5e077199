import type { MiddlewareHandler } from "hono";
import { every } from "hono/combine";
import { html } from "hono/html";
import { LRUCache } from "lru-cache";
import type { Browser } from "../../../base/db/sign-ins.ts";
import type { App, Exchange } from "../app.ts";
import { requireBody } from "../body.ts";
import { requireOwnPage } from "../guard.ts";
import { MINUTE_MS, type PublicSite } from "../public-site.ts";
import { rateLimiter } from "../rate-limit.ts";
import { refuse } from "../refusals.ts";
import { newSecret } from "../secrets.ts";
import { sendView } from "../view.ts";
import { pairBrowser, pairedBrowser, setBrowserCookie } from "./browsers.ts";
import { CODE_MINUTES, digestOfCode, spendCode } from "./codes.ts";
import { FORGET_CODE, pairingForm } from "./form.ts";

declare module "hono" {
  interface ContextVariableMap {
    /** Set for a request that has passed the pairing gate. */
    browser: Browser;
  }
}

/** Lets only the owner's paired browsers through, and only the server's own pages post. */
export interface PairingGate {
  /** For a script's requests. */
  api: MiddlewareHandler;
  /**
   * For a page. Another browser gets the pairing form at the same address, so that a link to a proposal or a
   * sign-in goes on where it was.
   */
  page: MiddlewareHandler;
}

const GUESSES = { each: 10, total: 300 };
const MAX_FORM_BYTES = 64 * 1024;

export function pairingGate(site: PublicSite): PairingGate {
  const mayGuess = rateLimiter(GUESSES);
  /** Cookies by code and form. The form that spent a code gets the same one again, after a double tap or a lost answer. */
  const paired = new LRUCache<string, string>({ max: 100, ttl: CODE_MINUTES * MINUTE_MS });

  function admit(c: Exchange): boolean {
    const browser = pairedBrowser(c, site);
    if (browser) c.set("browser", browser);
    return browser !== undefined;
  }

  function pair(c: Exchange, code: string, form: string | null): Response | Promise<Response> {
    if (!mayGuess(c)) return refuse(c, "TOO_MANY_REQUESTS", "Too many pairing codes were tried.");
    const key = `${digestOfCode(code)} ${form ?? newSecret()}`;
    const secret = paired.get(key) ?? (spendCode(site, code) ? pairBrowser(c, site) : undefined);
    if (!secret) return refuse(c, "WRONG_CODE", "The pairing code is wrong, used or expired.");
    if (!paired.has(key)) paired.set(key, secret);
    setBrowserCookie(c, site, secret);
    return reopen(c);
  }

  const api: MiddlewareHandler = async (c, next) =>
    admit(c) ? next() : refuse(c, "NOT_PAIRED", "This browser is not paired.");

  const page: MiddlewareHandler = async (c, next) => {
    const fields = new URLSearchParams(c.var.body);
    const code = fields.get("code");
    if (admit(c)) return code === null ? next() : reopen(c);
    return code === null ? askForCode(c) : pair(c, code, fields.get("form") || null);
  };

  const ownPage = requireOwnPage(site.origin);
  return { api: every(api, ownPage), page: every(ownPage, requireBody(MAX_FORM_BYTES), page) };
}

/** Where the link and the QR code of `patchgate pair` lead. */
export function addPairingPage(app: App, gate: PairingGate): void {
  app.on(["GET", "POST"], "/pair", gate.page, (c) =>
    sendView(c, 200, {
      title: "This browser is paired",
      body: html`<p>It can now connect an app and approve changes.</p>
        <p><a href="/">Open the review page</a></p>`,
      script: FORGET_CODE,
    }),
  );
}

/** The browser keeps the address's fragment across this redirect. */
function reopen(c: Exchange): Response {
  return c.redirect(new URL(c.req.url).pathname, 303);
}

function askForCode(c: Exchange): Response | Promise<Response> {
  c.var.recordRefusal("NOT_PAIRED", "This browser is not paired.");
  return sendView(c, 401, pairingForm());
}
