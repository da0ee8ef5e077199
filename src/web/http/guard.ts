import type { Context, MiddlewareHandler } from "hono";
import { quote, refuse } from "./refusals.ts";

export interface Site {
  /** Host names that are accepted beside the loopback ones, in lower case and without a port. */
  allowedHosts?: readonly string[];
  /** The origin of the tunnel, which may or may not pass its own name on as Host. */
  publicOrigin?: string;
}

const LOOPBACK_NAMES = ["localhost", "127.0.0.1", "[::1]"];

/** Host stops DNS rebinding, and Origin stops another site's page, on this machine or elsewhere. */
export function requireSite({ allowedHosts = [], publicOrigin }: Site): MiddlewareHandler {
  const names = [
    ...LOOPBACK_NAMES,
    ...allowedHosts,
    ...(publicOrigin ? [new URL(publicOrigin).hostname] : []),
  ];

  function isOwn(origin: string, host: string): boolean {
    const page = URL.parse(origin);
    return (
      page !== null && (origin === publicOrigin || page.host === host || allowedHosts.includes(page.hostname))
    );
  }

  return async (c, next) => {
    const host = c.req.header("host") ?? "";
    const origin = c.req.header("origin");
    if (!names.includes(host.toLowerCase().replace(/:\d+$/, "")))
      return refuse(c, "FOREIGN_HOST", `The Host ${quote(host)} is not allowed.`);
    if (origin !== undefined && !isOwn(origin, host.toLowerCase()))
      return refuse(c, "FOREIGN_ORIGIN", `The Origin ${quote(origin)} is not allowed.`);
    return next();
  };
}

/** A browser sends its cookie whichever page asks, so only a page of `origin` may change anything. */
export function requireOwnPage(origin: string): MiddlewareHandler {
  return async (c, next) => {
    const given = c.req.header("origin");
    if (["GET", "HEAD"].includes(c.req.method) || given === origin) return next();
    const source = given === undefined ? "names no Origin" : `comes from ${quote(given)}`;
    return refuse(c, "FOREIGN_ORIGIN", `The request must come from ${origin}, but ${source}.`);
  };
}

export function bearerToken(c: Context): string | undefined {
  return /^Bearer +(\S+)$/i.exec(c.req.header("authorization") ?? "")?.[1];
}

export function refuseToken(c: Context, given: string | undefined): Response | Promise<Response> {
  return refuse(c, "WRONG_TOKEN", `The token is ${given === undefined ? "missing" : "wrong"}.`);
}
