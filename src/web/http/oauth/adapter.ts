import { type Adapter, type AdapterFactory, type AdapterPayload, errors } from "oidc-provider";
import { record } from "../../../base/db/ledger.ts";
import {
  consumeRecord,
  findRecord,
  oauthRecords,
  type RecordKey,
  saveRecord,
} from "../../../base/db/oauth-records.ts";
import { endSignIn, extendSignIn, signIns } from "../../../base/db/sign-ins.ts";
import type { PublicSite } from "../public-site.ts";
import { digestOfSecret } from "../secrets.ts";
import { isSpent, keyBeingReplaced, spendReplaced } from "./rotation.ts";

const nothing = (): Promise<undefined> => Promise.resolve(undefined);

/** The provider's own browser sessions are never kept: pairing proves the owner, and each sign-in asks for consent. */
const FORGETFUL: Adapter = {
  upsert: nothing,
  find: nothing,
  findByUid: nothing,
  findByUserCode: nothing,
  consume: nothing,
  destroy: nothing,
  revokeByGrantId: nothing,
};

/** Keeps the provider's models in the database. A grant's id is that of its sign-in. */
export function databaseAdapter(site: PublicSite): AdapterFactory {
  return (kind) => (kind === "Session" ? FORGETFUL : storedModel(site, kind));
}

/** A code's or a token's id is the secret itself, so only its digest is stored. */
export function recordKey(origin: string, kind: string, id: string): RecordKey {
  return { origin, kind, key: kind === "Client" ? id : digestOfSecret(id) };
}

function storedModel(site: PublicSite, kind: string): Adapter {
  const { db, origin } = site;
  const keyOf = (id: string): RecordKey => recordKey(origin, kind, id);
  return {
    ...FORGETFUL,
    async upsert(id, { jti: _secret, ...payload }, seconds) {
      const expires_at = seconds === undefined ? null : Date.now() + seconds * 1000;
      const sign_in = kind === "Grant" ? id : (payload.grantId ?? null);
      db.transaction(() => {
        if (payload.grantId && !extendSignIn(db, payload.grantId, expires_at ?? 0))
          throw new errors.InvalidGrant("the sign-in was revoked");
        saveRecord(db, {
          ...keyOf(id),
          sign_in,
          payload: { ...payload, replaces: keyBeingReplaced() },
          expires_at,
        });
      });
    },
    async find(id): Promise<AdapterPayload | undefined> {
      const found = findRecord(db, keyOf(id));
      if (!found || kind === "Client") return found?.payload;
      spendReplaced(site, found.payload);
      return { ...found.payload, jti: id, ...(isSpent(found) && { consumed: true }) };
    },
    async consume(id) {
      // `spendReplaced` does it for these.
      if (kind === "RefreshToken") return;
      if (!consumeRecord(db, keyOf(id))) throw new errors.InvalidGrant("it was used twice at once");
    },
    async destroy(id) {
      if (kind !== "Grant") return void oauthRecords.remove(db, keyOf(id));
      const signIn = signIns.first(db, { id });
      if (!signIn) return;
      endSignIn(db, id);
      const message = `The sign-in of ${signIn.name} ended: it signed out, or a code or refresh token was used twice.`;
      record(db, { client: "http", action: "revoke", outcome: "ok", message });
    },
    async revokeByGrantId(sign_in) {
      oauthRecords.remove(db, { kind, sign_in });
    },
  };
}
