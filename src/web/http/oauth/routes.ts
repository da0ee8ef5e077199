import { RESPONSE_ALREADY_SENT } from "@hono/node-server/utils/response";
import type { MiddlewareHandler } from "hono";
import type Provider from "oidc-provider";
import type { App, Exchange } from "../app.ts";
import { readBody } from "../body.ts";
import { canonicalResource } from "../public-site.ts";
import { type RateLimit, rateLimiter } from "../rate-limit.ts";
import { refuse } from "../refusals.ts";
import { ROUTES } from "./provider.ts";

/** The provider's own limit, which also holds for a body that does not announce its length. */
const MAX_BODY_BYTES = 56 * 1024;

/** The provider gets these routes and no others. */
export function addAuthorizationServer(app: App, provider: Provider): void {
  const handle = provider.callback();
  const { host } = new URL(provider.issuer);

  async function forward(c: Exchange): Promise<Response> {
    const { incoming, outgoing } = c.env;
    if (Number(c.req.header("content-length")) > MAX_BODY_BYTES) {
      await readBody(c, 0);
      return refuse(c, "LIMIT_EXCEEDED", `The request is larger than ${MAX_BODY_BYTES} bytes.`);
    }
    // The provider builds its addresses and cookie flags from these, so nothing that a caller sent may stay in them.
    const url = new URL(c.req.url);
    const [resource, ...others] = url.searchParams.getAll("resource");
    if (resource && others.length === 0)
      url.searchParams.set("resource", canonicalResource(provider.issuer, resource));
    incoming.url = url.pathname + url.search;
    Object.assign(incoming.headers, { "x-forwarded-host": host, "x-forwarded-proto": "https" });
    await handle(incoming, outgoing);
    return RESPONSE_ALREADY_SENT;
  }

  // Anyone can have registrations and authorization requests stored, and only the newest are kept. These limits let the
  // owner finish a sign-in before a flood could evict it.
  const tokens = limit("token requests", { each: 120, total: 1200 });
  app.get("/.well-known/oauth-authorization-server", forward);
  app.get(ROUTES.jwks, forward);
  app.post(ROUTES.registration, limit("registrations", { each: 10, total: 30 }), forward);
  app.get(ROUTES.authorization, limit("authorization requests", { each: 20, total: 60 }), forward);
  app.get(`${ROUTES.authorization}/:uid`, tokens, forward);
  app.post(ROUTES.token, tokens, forward);
  app.post(ROUTES.revocation, tokens, forward);
}

function limit(subject: string, rate: RateLimit): MiddlewareHandler {
  const isWithin = rateLimiter(rate);
  return async (c, next) =>
    isWithin(c) ? next() : refuse(c, "TOO_MANY_REQUESTS", `There were too many ${subject}.`);
}
