import { once } from "node:events";
import type { AddressInfo } from "node:net";
import { createAdaptorServer, type HttpBindings } from "@hono/node-server";
import { Hono, type Context } from "hono";
import { errnoOf, messageOf, PatchgateError } from "../../base/errors.ts";
import type { Database } from "../../base/db/database.ts";
import { requireSite, type Site } from "./guard.ts";
import { refusalRecorder } from "./refusals.ts";

export type App = Hono<{ Bindings: HttpBindings }>;
export type Exchange = Context<{ Bindings: HttpBindings }>;

/** A route may replace one of these. */
const HEADERS = {
  "cache-control": "no-store",
  "content-security-policy": "default-src 'none'; frame-ancestors 'none'",
  "cross-origin-resource-policy": "same-origin",
  "referrer-policy": "no-referrer",
  "x-content-type-options": "nosniff",
  "x-frame-options": "DENY",
};

/** The app to which MCP, the review page and OAuth add their routes. `name` stands for it in the ledger. */
export function createApp(db: Database, name: string, site: Site = {}): App {
  const app: App = new Hono();
  const recordRefusal = refusalRecorder(db, name);
  app.use((c, next) => {
    // Set on Node's response, which the authorization server writes to directly.
    for (const [header, value] of Object.entries(HEADERS)) c.env.outgoing.setHeader(header, value);
    c.set("recordRefusal", recordRefusal);
    return next();
  }, requireSite(site));
  // The caller may be a stranger, and the reason may name paths of this machine.
  app.onError((error, c) => {
    recordRefusal("INTERNAL_ERROR", messageOf(error));
    const hint = "On the server's machine, `patchgate log` and `patchgate doctor` show why.";
    return c.json(
      { error: { code: "INTERNAL_ERROR", message: "The request failed.", hint, details: {} } },
      500,
    );
  });
  return app;
}

/** Gives the port that was bound. Port 0 picks a free one. */
export async function listen(app: App, port: number, address = "127.0.0.1"): Promise<number> {
  const server = createAdaptorServer({ fetch: app.fetch, overrideGlobalObjects: false });
  try {
    await once(server.listen(port, address), "listening");
  } catch (cause) {
    const reason = errnoOf(cause) === "EADDRINUSE" ? "it is in use" : messageOf(cause);
    const message = `Port ${port} of ${address} cannot be served: ${reason}.`;
    throw new PatchgateError(
      "INVALID_ARGUMENT",
      message,
      "Give another port, or 0 for any free one.",
      {},
      { cause },
    );
  }
  return (server.address() as AddressInfo).port;
}
