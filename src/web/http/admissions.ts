import { PatchgateError } from "../../base/errors.ts";
import { ownerStep } from "../../base/next-step.ts";
import { nameSome } from "../../base/page.ts";
import { shortId } from "../../base/text.ts";
import { revokeApprovals } from "../../base/db/approvals.ts";
import type { Database } from "../../base/db/database.ts";
import { record } from "../../base/db/ledger.ts";
import {
  type Browser,
  browsers,
  endSignIn,
  isLive,
  pairingCodes,
  publicOrigins,
  type SignIn,
  signIns,
} from "../../base/db/sign-ins.ts";
import { channelOf } from "./pairing/browsers.ts";

/** Who is let in at the public addresses of one state directory. */
export interface Admissions {
  sign_ins: SignIn[];
  browsers: Omit<Browser, "digest">[];
}

export function listAdmissions(db: Database): Admissions {
  return {
    sign_ins: signIns.all(db).filter(isLive),
    browsers: browsers
      .all(db)
      .filter(isLive)
      .map(({ digest: _digest, ...browser }) => browser),
  };
}

/** The one sign-in or browser whose id begins with `start`. */
export function findAdmission(db: Database, start: string): Admissions {
  const all = listAdmissions(db);
  const matches = ({ id }: { id: string }): boolean => start !== "" && id.startsWith(start.toLowerCase());
  const found = { sign_ins: all.sign_ins.filter(matches), browsers: all.browsers.filter(matches) };
  const ids = [...found.sign_ins, ...found.browsers].map(({ id }) => id);
  if (ids.length === 1) return found;
  if (ids.length > 1)
    throw new PatchgateError(
      "INVALID_ARGUMENT",
      `${start} could be ${nameSome(ids)}.`,
      "Give more of the id.",
    );
  const message = `No sign-in or browser has the id ${JSON.stringify(start.slice(0, 100))}.`;
  throw new PatchgateError("INVALID_ARGUMENT", message, ownerStep("patchgate clients", "see the ids"));
}

/** Servers read the database for each request, so this holds from the next one. `client` names the caller. */
export function revoke(db: Database, client: string, admissions: Admissions): Admissions {
  db.transaction(() => {
    for (const { id } of admissions.sign_ins) endSignIn(db, id);
    for (const { id } of admissions.browsers) {
      browsers.remove(db, { id });
      revokeApprovals(db, { decided_by: channelOf({ id }) });
    }
    for (const { id, name } of [...admissions.sign_ins, ...admissions.browsers])
      record(db, {
        client,
        action: "revoke",
        outcome: "ok",
        message: `${name} (${shortId(id)}) was revoked.`,
      });
  });
  return admissions;
}

/** Unused pairing codes go too. */
export function revokeAll(db: Database, client: string): Admissions {
  return db.transaction(() => {
    pairingCodes.remove(db, {});
    return revoke(db, client, listAdmissions(db));
  });
}

/** `wanted`, or else the address of the server that was started last. */
export function servedOrigin(db: Database, wanted: string | undefined): string {
  const found = publicOrigins.newest(db, wanted === undefined ? {} : { origin: wanted });
  if (found) return found.origin;
  throw new PatchgateError(
    "INVALID_ARGUMENT",
    `No server with the state directory ${db.stateDir} has been started at ${wanted ?? "a public address"}.`,
    `Run \`patchgate serve --http --public-url ${wanted ?? "https://YOUR-TUNNEL"}\` first.`,
  );
}
