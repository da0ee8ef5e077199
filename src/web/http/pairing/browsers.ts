import { randomUUID } from "node:crypto";
import type { Context } from "hono";
import { getCookie, setCookie } from "hono/cookie";
import { DAY_MS } from "../../../base/limits.ts";
import { shortId } from "../../../base/text.ts";
import { record } from "../../../base/db/ledger.ts";
import { type Browser, browsers, isLive } from "../../../base/db/sign-ins.ts";
import { isUseWorthNoting, type PublicSite } from "../public-site.ts";
import { digestOfSecret, newSecret } from "../secrets.ts";

/** A browser that is not used for this long must pair again. */
const IDLE_MS = 90 * DAY_MS;

/** The longest that browsers keep a cookie. The database decides whether it still counts. */
const COOKIE_SECONDS = (400 * DAY_MS) / 1000;

/** The browser whose cookie the request carries. Nothing else proves a person: no header, and no token. */
export function pairedBrowser(c: Context, { db, origin }: PublicSite): Browser | undefined {
  const secret = getCookie(c, cookieName(origin), "host");
  const browser = secret ? browsers.first(db, { digest: digestOfSecret(secret), origin }) : undefined;
  if (!browser || !isLive(browser)) return undefined;
  if (isUseWorthNoting(browser)) browsers.update(db, usedNow(), { id: browser.id });
  return browser;
}

/** Gives the secret for its cookie. */
export function pairBrowser(c: Context, { db, origin }: PublicSite): string {
  const secret = newSecret();
  const browser = { id: randomUUID(), origin, name: nameOf(c.req.header("user-agent") ?? "") };
  browsers.insert(db, { ...browser, digest: digestOfSecret(secret), created_at: Date.now(), ...usedNow() });
  const message = `${browser.name} was paired at ${origin}.`;
  record(db, { client: channelOf(browser), action: "pair", outcome: "paired", message });
  return secret;
}

export function setBrowserCookie(c: Context, { origin }: PublicSite, secret: string): void {
  // Lax, because the owner arrives by a link in a chat. The prefix keeps other tunnels of the same domain from
  // setting it.
  const flags = { prefix: "host", httpOnly: true, sameSite: "Lax", maxAge: COOKIE_SECONDS } as const;
  setCookie(c, cookieName(origin), secret, flags);
}

/** A paired browser's name in the ledger. */
export function channelOf({ id }: Pick<Browser, "id">): string {
  return `browser ${shortId(id)}`;
}

/** Cookies ignore ports, so two servers on one host need two names. */
function cookieName(origin: string): string {
  return `patchgate${new URL(origin).port}`;
}

function usedNow(): Pick<Browser, "used_at" | "expires_at"> {
  return { used_at: Date.now(), expires_at: Date.now() + IDLE_MS };
}

/** The first match wins: most browsers also claim to be those that follow them here. */
const PRODUCTS = { Edge: /Edg/, Firefox: /Firefox|FxiOS/, Chrome: /Chrome|CriOS/, Safari: /Safari/ };
const SYSTEMS = ["iPhone", "iPad", "Android", "Windows", "Mac", "Linux"];

/** Enough for the owner to tell their devices apart, and none of the header's own text. */
function nameOf(userAgent: string): string {
  const [product = "A browser"] = Object.entries(PRODUCTS).find(([, mark]) => mark.test(userAgent)) ?? [];
  const system = SYSTEMS.find((name) => userAgent.includes(name));
  return system ? `${product} on ${system}` : product;
}
