import type { MiddlewareHandler } from "hono";
import { every } from "hono/combine";
import { html } from "hono/html";
import type { Browser } from "../../../base/db/sign-ins.ts";
import type { App, Exchange } from "../app.ts";
import { requireBody } from "../body.ts";
import { requireOwnPage } from "../guard.ts";
import type { PublicSite } from "../public-site.ts";
import { rateLimiter } from "../rate-limit.ts";
import { refuse } from "../refusals.ts";
import { notice, sendView, type View } from "../view.ts";
import { pairBrowser, pairedBrowser } from "./browsers.ts";
import { CODE_MINUTES, spendCode } from "./codes.ts";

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

  function admit(c: Exchange): boolean {
    const browser = pairedBrowser(c, site);
    if (browser) c.set("browser", browser);
    return browser !== undefined;
  }

  function pair(c: Exchange, code: string): Response | Promise<Response> {
    if (!mayGuess(c)) return refuse(c, "TOO_MANY_REQUESTS", "Too many pairing codes were tried.");
    if (!spendCode(site, code))
      return askForCode(c, "WRONG_CODE", "The pairing code is wrong, used or expired.");
    pairBrowser(c, site);
    return reopen(c);
  }

  const api: MiddlewareHandler = async (c, next) =>
    admit(c) ? next() : refuse(c, "NOT_PAIRED", "This browser is not paired.");

  const page: MiddlewareHandler = async (c, next) => {
    const code = new URLSearchParams(c.var.body).get("code");
    if (admit(c)) return code === null ? next() : reopen(c);
    return code === null ? askForCode(c, "NOT_PAIRED", "This browser is not paired.") : pair(c, code);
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

function askForCode(
  c: Exchange,
  code: "NOT_PAIRED" | "WRONG_CODE",
  message: string,
): Response | Promise<Response> {
  c.var.recordRefusal(code, message);
  return sendView(c, 401, pairingForm(code === "WRONG_CODE" ? message : undefined));
}

const FORGET_CODE = `history.replaceState(null, "", "/pair");`;

/** The form is filled in but not sent, or an app that previews the link would spend the code. */
const FILL_IN_CODE = `
function fillIn() {
  if (location.pathname !== "/pair" || !location.hash) return;
  document.getElementById("code").value = location.hash.slice(1);
  ${FORGET_CODE}
}
fillIn();
addEventListener("hashchange", fillIn);`;

function pairingForm(problem: string | undefined): View {
  return {
    title: "Pair this browser",
    body: html`${notice(problem)}
      <p>
        Run <code>patchgate pair</code> on the machine that Patchgate runs on. Its code works once, for
        ${CODE_MINUTES} minutes. Never give one to a chat.
      </p>
      <form method="post">
        <label for="code">Pairing code</label>
        <input
          id="code"
          name="code"
          required
          autocomplete="off"
          autocapitalize="characters"
          spellcheck="false"
        />
        <button class="primary">Pair</button>
      </form>`,
    script: FILL_IN_CODE,
  };
}
