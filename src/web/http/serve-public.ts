import type { Service } from "../../mcp/tool.ts";
import { publishedAt } from "../../operations/repositories.ts";
import { addReviewPage } from "../review/server.ts";
import type { App } from "./app.ts";
import { addConsentPage } from "./oauth/consent.ts";
import { recordErrors } from "./oauth/errors.ts";
import { createProvider } from "./oauth/provider.ts";
import { addProtectedMcp } from "./oauth/resource.ts";
import { addAuthorizationServer } from "./oauth/routes.ts";
import { channelOf, pairedBrowser } from "./pairing/browsers.ts";
import { addPairingPage, pairingGate } from "./pairing/gate.ts";
import { refusalRecorder } from "./refusals.ts";

/**
 * Everything that a public address serves. There are two kinds of caller, and neither's proof is ever read as the
 * other's: an access token admits a model to `/mcp`, and a paired browser's cookie admits the owner to the pages.
 */
export function addPublicRoutes(
  app: App,
  local: Service,
  origin: string,
  clientHosts: readonly string[],
): void {
  const service = { ...local, ...publishedAt(local, origin) };
  const site = { db: service.db, origin };

  const provider = createProvider(site, clientHosts);
  recordErrors(provider, refusalRecorder(site.db, "http"));
  addAuthorizationServer(app, provider);
  addProtectedMcp(app, provider, service);

  const gate = pairingGate(site);
  addPairingPage(app, gate);
  addConsentPage(app, provider, service, gate);
  app.post("/", gate.page, (c) => c.redirect("/", 303));
  addReviewPage(app, service, {
    api: gate.api,
    assets: gate.page,
    stillHolds: (c) => !site.db.isFree("read") || pairedBrowser(c, site) !== undefined,
    channelOf: (c) => channelOf(c.var.browser),
  });
}
