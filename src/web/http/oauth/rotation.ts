import Provider from "oidc-provider";
import { consumeRecord, findRecord } from "../../../base/db/oauth-records.ts";
import { MINUTE_MS, type PublicSite } from "../public-site.ts";
import { digestOfSecret } from "../secrets.ts";

// A second use of a refresh token ends its sign-in, since one of the two users may be a thief. Honest hosts repeat a
// refresh too: when its answer was lost, and from parallel calls or a second machine, up to eight minutes later. So a
// token is spent only when a token that replaced it is first used, and is still taken for a while after that.

const GRACE_MS = 15 * MINUTE_MS;

/** The key of the refresh token that the current request exchanges, if it exchanges one. */
export function keyBeingReplaced(): string | undefined {
  const token = Provider.ctx?.oidc.entities.RotatedRefreshToken;
  return token && digestOfSecret(token.jti);
}

/** A token has been presented, so the answer that brought it has arrived. */
export function spendReplaced({ db, origin }: PublicSite, { replaces }: Record<string, unknown>): void {
  if (typeof replaces !== "string") return;
  const key = { origin, kind: "RefreshToken", key: replaces };
  if (findRecord(db, key)?.consumed_at === null) consumeRecord(db, key);
}

export function isSpent({ kind, consumed_at }: { kind: string; consumed_at: number | null }): boolean {
  return consumed_at !== null && (kind !== "RefreshToken" || Date.now() - consumed_at > GRACE_MS);
}
