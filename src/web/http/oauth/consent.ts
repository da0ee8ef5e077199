import { randomUUID } from "node:crypto";
import type Provider from "oidc-provider";
import { errors, type InteractionResults } from "oidc-provider";
import * as z from "zod";
import { DAY_MS } from "../../../base/limits.ts";
import { clip, shortId } from "../../../base/text.ts";
import { visible } from "../../../base/visible.ts";
import { record } from "../../../base/db/ledger.ts";
import { findRecord, saveRecord } from "../../../base/db/oauth-records.ts";
import { isLive, removeExpiredAdmissions, signIns } from "../../../base/db/sign-ins.ts";
import type { Engine } from "../../../operations/engine.ts";
import { listWorkspaces } from "../../../workspaces/registry.ts";
import type { Workspace } from "../../../workspaces/workspace.ts";
import { revoke } from "../admissions.ts";
import type { App, Exchange } from "../app.ts";
import { channelOf } from "../pairing/browsers.ts";
import type { PairingGate } from "../pairing/gate.ts";
import { MINUTE_MS, resourceOf, SCOPE } from "../public-site.ts";
import { refuse } from "../refusals.ts";
import { sendView } from "../view.ts";
import { recordKey } from "./adapter.ts";
import { type Applicant, type Choice, consentView, NONE_CHOSEN, outcomeView } from "./consent-view.ts";
import { CONSENT_PATH, OFFLINE_SCOPE } from "./provider.ts";

const OWNER = "owner";
const MAX_NAME_CHARS = 60;
const DENIED = { error: "access_denied", error_description: "The owner denied the sign-in." };

/** The owner's answer on one consent page. Only the first counts, and the page tells it from then on. */
const answerSchema = z.object({ name: z.string(), sign_in: z.string().nullable() });
type Answer = z.infer<typeof answerSchema>;

/** The only place where a sign-in is made. */
export function addConsentPage(app: App, provider: Provider, engine: Engine, gate: PairingGate): void {
  const { db } = engine;
  const origin = provider.issuer;

  app.on(["GET", "POST"], `${CONSENT_PATH}/:uid`, gate.page, async (c) => {
    const applicant = await applicantOf(provider, c);
    // Nothing is awaited from here until the answer is stored, so two taps cannot both find none.
    const key = recordKey(origin, "Consent", c.req.param("uid"));
    const given = answerSchema.safeParse(findRecord(db, key)?.payload).data;
    const outcome = given && outcomeOf(given);
    // While the sign-in is still open, the app has not heard the answer.
    if (applicant && given && outcome !== "ended") return finish(c, applicant, given);
    if (!applicant) {
      if (c.req.method === "POST") return c.redirect(c.req.path, 303);
      if (given && outcome) return sendView(c, 200, outcomeView(given.name, outcome));
      return refuse(c, "SIGN_IN_EXPIRED", "This sign-in has expired, or was started in another browser.");
    }
    const workspaces = listWorkspaces({ config: engine.config().config, db });
    const earlier = signIns
      .all(db, { origin })
      .filter((other) => isLive(other) && isSameApp(other, applicant));
    const show = (status: 200 | 400, choice: Choice, problem?: string): Response | Promise<Response> =>
      sendView(c, status, consentView(applicant, workspaces, choice, earlier.length > 0, problem));
    if (c.req.method !== "POST") return show(200, earlier.at(-1) ?? { roots: null, read_only: false });

    const form = new URLSearchParams(c.var.body);
    const choice = form.get("decision") === "allow" ? choiceIn(form, workspaces) : undefined;
    if (choice?.roots?.length === 0) return show(400, choice, NONE_CHOSEN);
    const answer = db.transaction(() => {
      if (choice && !form.has("keep"))
        revoke(db, channelOf(c.var.browser), { sign_ins: earlier, browsers: [] });
      const payload = { name: applicant.name, sign_in: choice ? signIn(c, applicant, choice) : null };
      saveRecord(db, { ...key, sign_in: null, payload, expires_at: Date.now() + DAY_MS });
      return payload;
    });
    return finish(c, applicant, answer);
  });

  function outcomeOf({ sign_in: id }: Answer): "allowed" | "ended" | "denied" {
    if (id === null) return "denied";
    return signIns.all(db, { id }).some(isLive) ? "allowed" : "ended";
  }

  /** Sends the browser back to the app. It may be repeated. */
  async function finish(c: Exchange, { client_id }: Applicant, { sign_in }: Answer): Promise<Response> {
    let result: InteractionResults = DENIED;
    if (sign_in !== null) {
      const grant = new provider.Grant({ accountId: OWNER, clientId: client_id });
      grant.jti = sign_in;
      grant.addOIDCScope(OFFLINE_SCOPE);
      grant.addResourceScope(resourceOf(origin), SCOPE);
      result = { login: { accountId: OWNER, remember: false }, consent: { grantId: await grant.save() } };
    }
    return c.redirect(await provider.interactionResult(c.env.incoming, c.env.outgoing, result), 303);
  }

  function signIn(c: Exchange, applicant: Applicant, choice: Choice): string {
    const id = randomUUID();
    const now = Date.now();
    const { browser } = c.var;
    removeExpiredAdmissions(db);
    // Each code and token extends it, so one that the client never collects soon lapses.
    const times = { created_at: now, used_at: now, expires_at: now + MINUTE_MS };
    signIns.insert(db, { id, origin, ...applicant, ...choice, browser_id: browser.id, ...times });
    const message = `${applicant.name} (${shortId(id)}) may ${choice.read_only ? "read" : "use"} ${choice.roots?.join(", ") ?? "every workspace"}.`;
    const channel = channelOf(browser);
    record(db, { client: channel, action: "sign_in", outcome: "ok", message, approval: channel });
    return id;
  }
}

/** An app may register anew for each sign-in. Its own site's address then shows that it is the same. */
function isSameApp(one: Applicant, other: Applicant): boolean {
  const hasOwnSite = one.redirect_uri.startsWith("https:");
  return (
    one.client_id === other.client_id ||
    (hasOwnSite && one.redirect_uri === other.redirect_uri && one.name === other.name)
  );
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
