import { randomUUID } from "node:crypto";
import type Provider from "oidc-provider";
import { errors, type InteractionResults } from "oidc-provider";
import { clip, shortId } from "../../../base/text.ts";
import { visible } from "../../../base/visible.ts";
import { record } from "../../../base/db/ledger.ts";
import { removeExpiredAdmissions, signIns } from "../../../base/db/sign-ins.ts";
import type { Engine } from "../../../operations/engine.ts";
import { listWorkspaces } from "../../../workspaces/registry.ts";
import type { Workspace } from "../../../workspaces/workspace.ts";
import type { App, Exchange } from "../app.ts";
import { channelOf } from "../pairing/browsers.ts";
import type { PairingGate } from "../pairing/gate.ts";
import { MINUTE_MS, resourceOf, SCOPE } from "../public-site.ts";
import { refuse } from "../refusals.ts";
import { sendView } from "../view.ts";
import { type Applicant, type Choice, consentView } from "./consent-view.ts";
import { CONSENT_PATH, OFFLINE_SCOPE } from "./provider.ts";

const OWNER = "owner";
const MAX_NAME_CHARS = 60;
const DENIED = { error: "access_denied", error_description: "The owner denied the sign-in." };

/** The only place where a sign-in is made. */
export function addConsentPage(app: App, provider: Provider, engine: Engine, gate: PairingGate): void {
  const { db } = engine;

  app.on(["GET", "POST"], `${CONSENT_PATH}/:uid`, gate.page, async (c) => {
    const applicant = await applicantOf(provider, c);
    if (!applicant)
      return refuse(c, "SIGN_IN_EXPIRED", "This sign-in has expired, or was started in another browser.");
    const workspaces = listWorkspaces({ config: engine.config().config, db });
    if (c.req.method !== "POST")
      return sendView(c, 200, consentView(applicant, workspaces, { roots: null, read_only: false }));

    const form = new URLSearchParams(c.var.body);
    if (form.get("decision") !== "allow") return finish(c, DENIED);
    const choice = choiceIn(form, workspaces);
    if (choice.roots?.length === 0)
      return sendView(c, 400, consentView(applicant, workspaces, choice, "Choose at least one workspace."));
    const grantId = await signIn(c, applicant, choice);
    return finish(c, { login: { accountId: OWNER, remember: false }, consent: { grantId } });
  });

  async function finish(c: Exchange, result: InteractionResults): Promise<Response> {
    return c.redirect(await provider.interactionResult(c.env.incoming, c.env.outgoing, result), 303);
  }

  async function signIn(c: Exchange, applicant: Applicant, choice: Choice): Promise<string> {
    const id = randomUUID();
    const now = Date.now();
    const origin = provider.issuer;
    const { browser } = c.var;
    db.transaction(() => {
      removeExpiredAdmissions(db);
      // Each code and token extends it, so one that the client never collects soon lapses.
      const times = { created_at: now, used_at: now, expires_at: now + MINUTE_MS };
      signIns.insert(db, { id, origin, ...applicant, ...choice, browser_id: browser.id, ...times });
      const message = `${applicant.name} (${shortId(id)}) may ${choice.read_only ? "read" : "use"} ${choice.roots?.join(", ") ?? "every workspace"}.`;
      const channel = channelOf(browser);
      record(db, { client: channel, action: "sign_in", outcome: "ok", message, approval: channel });
    });
    const grant = new provider.Grant({ accountId: OWNER, clientId: applicant.client_id });
    grant.jti = id;
    grant.addOIDCScope(OFFLINE_SCOPE);
    grant.addResourceScope(resourceOf(origin), SCOPE);
    return grant.save();
  }
}

/** Undefined unless this very browser began the sign-in that the address names, and it is still open. */
async function applicantOf(provider: Provider, c: Exchange): Promise<Applicant | undefined> {
  try {
    const { uid, params } = await provider.interactionDetails(c.env.incoming, c.env.outgoing);
    const client = await provider.Client.find(String(params["client_id"]));
    if (!client || uid !== c.req.param("uid")) return undefined;
    const name = visible((client.clientName ?? "").replace(/\s+/g, " ").trim().toWellFormed());
    return {
      name: clip(name, MAX_NAME_CHARS) || "Unnamed app",
      client_id: client.clientId,
      redirect_uri: String(params["redirect_uri"]),
    };
  } catch (error) {
    if (error instanceof errors.SessionNotFound) return undefined;
    throw error;
  }
}

/** A field that is missing or unknown grants the least. */
function choiceIn(form: URLSearchParams, workspaces: readonly Workspace[]): Choice {
  const chosen = workspaces.map(({ root }) => root).filter((root) => form.getAll("root").includes(root));
  return {
    roots: form.get("workspaces") === "all" ? null : chosen,
    read_only: form.get("access") !== "full",
  };
}
