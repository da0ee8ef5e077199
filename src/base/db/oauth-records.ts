import * as z from "zod";
import type { Database } from "./database.ts";
import { defineTable } from "./table.ts";

const recordSchema = z.object({
  origin: z.string(),
  /** One of the authorization server's models, such as `AccessToken`, or `ClientDocument`. */
  kind: z.string(),
  /** The digest of a code or token, or a client's id. */
  key: z.string(),
  sign_in: z.string().nullable(),
  payload: z.record(z.string(), z.unknown()),
  /** When a single-use code or token was used. */
  consumed_at: z.number().nullable(),
  expires_at: z.number().nullable(),
});

type OAuthRecord = z.infer<typeof recordSchema>;
export type RecordKey = Pick<OAuthRecord, "origin" | "kind" | "key">;

export const oauthRecords = defineTable("oauth_records", recordSchema, ["payload"]);

/** The most records of one kind for each sign-in, and for all unauthenticated callers together. */
export const KEPT_RECORDS = 500;

export function findRecord(db: Database, key: RecordKey): OAuthRecord | undefined {
  const found = oauthRecords.first(db, key);
  return (found?.expires_at ?? Infinity) > Date.now() ? found : undefined;
}

/** Past the limit the oldest records are removed, except those of a client that is signed in. */
export function saveRecord(db: Database, record: Omit<OAuthRecord, "consumed_at">): void {
  const older = `SELECT rowid FROM oauth_records
    WHERE origin = ? AND kind = ? AND sign_in IS ? AND key NOT IN (SELECT client_id FROM sign_ins)
    ORDER BY rowid DESC LIMIT -1 OFFSET ?`;
  const { origin, kind, sign_in } = record;
  db.transaction(() => {
    oauthRecords.remove(db, "WHERE expires_at <= ?", Date.now());
    oauthRecords.put(db, { ...record, consumed_at: null });
    oauthRecords.remove(db, `WHERE rowid IN (${older})`, origin, kind, sign_in, KEPT_RECORDS);
  });
}

/** True for only one of any number of concurrent callers. */
export function consumeRecord(db: Database, key: RecordKey): boolean {
  return oauthRecords.update(db, { consumed_at: Date.now() }, { ...key, consumed_at: null }) > 0;
}
