import { setTimeout as sleep } from "node:timers/promises";
import type Provider from "oidc-provider";
import { consumeRecord } from "../../../base/db/oauth-records.ts";
import type { PublicSite } from "../public-site.ts";
import { recordKey } from "./adapter.ts";

const HOLD_MS = 1000;

/**
 * When an access token expires under parallel calls, the MCP SDK's clients refresh it once for each call, and a
 * second use of a refresh token ends the sign-in. So the token is spent only as its answer leaves, and the answer is
 * held until the other requests have arrived. Whoever has seen an answer cannot use the old token again.
 */
export function spendRefreshTokensLate(provider: Provider, { db, origin }: PublicSite): void {
  provider.use(async (ctx, next) => {
    await next();
    const used = ctx.oidc?.entities.RotatedRefreshToken;
    if (!used) return;
    await sleep(HOLD_MS);
    consumeRecord(db, recordKey(origin, "RefreshToken", used.jti));
  });
}
