import { randomInt } from "node:crypto";
import { record } from "../../../base/db/ledger.ts";
import { isLive, pairingCodes, removeExpiredAdmissions } from "../../../base/db/sign-ins.ts";
import { MINUTE_MS, type PublicSite } from "../public-site.ts";
import { digestOfSecret } from "../secrets.ts";

/** Crockford's base 32, which has no letters that look like digits. Twelve of them hold 60 bits. */
const ALPHABET = "0123456789ABCDEFGHJKMNPQRSTVWXYZ";
const GROUPS = 3;
const GROUP_LENGTH = 4;

export const CODE_MINUTES = 10;

interface PairingCode {
  code: string;
  /** Holds the code in its fragment, which no browser sends, so no tunnel logs it. */
  url: string;
  expires_at: string;
}

/** No operation calls this, so no tool can return a code. `client` names the caller in the ledger. */
export function issueCode({ db, origin }: PublicSite, client: string): PairingCode {
  const group = (): string =>
    Array.from({ length: GROUP_LENGTH }, () => ALPHABET[randomInt(ALPHABET.length)]).join("");
  const code = Array.from({ length: GROUPS }, group).join("-");
  const expires_at = Date.now() + CODE_MINUTES * MINUTE_MS;
  db.transaction(() => {
    removeExpiredAdmissions(db);
    pairingCodes.insert(db, { digest: digestOfCode(code), origin, expires_at });
    record(db, { client, action: "pair", outcome: "ok", message: `A code was issued for ${origin}.` });
  });
  return { code, url: `${origin}/pair#${code}`, expires_at: new Date(expires_at).toISOString() };
}

/** True at most once for each code. */
export function spendCode({ db, origin }: PublicSite, typed: string): boolean {
  const key = { digest: digestOfCode(typed), origin };
  const found = pairingCodes.first(db, key);
  return found !== undefined && isLive(found) && pairingCodes.remove(db, key) > 0;
}

/** Forgives the whole link, case, separators and the letters that a person may read in place of 0 and 1. */
export function digestOfCode(typed: string): string {
  return digestOfSecret(
    typed
      .slice(typed.lastIndexOf("#") + 1)
      .toUpperCase()
      .replace(/[\s\p{Pd}]/gu, "")
      .replaceAll("O", "0")
      .replace(/[IL]/g, "1"),
  );
}
