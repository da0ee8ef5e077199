import * as z from "zod";
import { revokeApprovals } from "./approvals.ts";
import type { Database } from "./database.ts";
import { defineTable } from "./table.ts";

/** What a sign-in and a paired browser have in common. Each holds at one public origin only. */
const admission = {
  id: z.string(),
  origin: z.string(),
  /** As the client or the browser gave it. It proves nothing. */
  name: z.string(),
  created_at: z.number(),
  used_at: z.number(),
  expires_at: z.number(),
};

const signInSchema = z.object({
  ...admission,
  client_id: z.string(),
  redirect_uri: z.string(),
  /** The roots of the workspaces that the owner chose, or null for whatever the server serves. */
  roots: z.array(z.string()).nullable(),
  read_only: z.boolean(),
  /** The browser in which the owner consented. */
  browser_id: z.string(),
});

const browserSchema = z.object({ ...admission, /** Of its cookie. */ digest: z.string() });

/** The owner's consent to one OAuth client. Its codes and tokens are deleted with it. */
export type SignIn = z.infer<typeof signInSchema>;
export type Browser = z.infer<typeof browserSchema>;

export const signIns = defineTable("sign_ins", signInSchema, ["roots", "read_only"]);
export const browsers = defineTable("browsers", browserSchema);

export const pairingCodes = defineTable(
  "pairing_codes",
  z.object({ digest: z.string(), origin: z.string(), expires_at: z.number() }),
);

/** The addresses that servers were started at. The newest row is the latest start. */
export const publicOrigins = defineTable("public_origins", z.object({ origin: z.string() }));

export function isLive({ expires_at }: { expires_at: number }): boolean {
  return expires_at > Date.now();
}

export function removeExpiredAdmissions(db: Database): void {
  for (const table of [signIns, browsers, pairingCodes])
    table.remove(db, "WHERE expires_at <= ?", Date.now());
}

/** Its codes, tokens and open requests end with it. */
export function endSignIn(db: Database, id: string): void {
  db.transaction(() => {
    signIns.remove(db, { id });
    revokeApprovals(db, { sign_in: id });
  });
}

/** A sign-in lasts as long as the last of its tokens. False if it has been revoked. */
export function extendSignIn(db: Database, id: string, until: number): boolean {
  return db.run("UPDATE sign_ins SET expires_at = max(expires_at, ?) WHERE id = ?", until, id) > 0;
}
