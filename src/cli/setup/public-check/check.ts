import { openDatabase } from "../../../base/db/database.ts";
import { servedOrigin } from "../../../web/http/admissions.ts";
import { stateDirectory } from "../../../workspaces/locations.ts";
import { type Check, failed, passed } from "../doctor/check.ts";
import { Rehearsal } from "./rehearsal.ts";

const STEPS = [
  [
    "public address",
    "reach",
    "Start the server and the tunnel, and point the tunnel at the address that the server printed.",
  ],
  [
    "OAuth discovery",
    "discover",
    "Start the server with exactly this --public-url, and have the tunnel pass on every path, with no login of its own.",
  ],
  [
    "bot rules",
    "passBotRules",
    "Let AI agents through to this name. At Cloudflare, turn off Block AI bots, and allow them in AI Crawl Control.",
  ],
  [
    "pairing",
    "pair",
    "Run this with the server's PATCHGATE_STATE_DIR, and have the tunnel pass on Cookie, Set-Cookie and Origin.",
  ],
  ["sign-in", "signIn", "Have the tunnel pass on everything below /oauth. `patchgate log` may say more."],
  [
    "MCP through the tunnel",
    "callMcp",
    "Have the tunnel pass on the Authorization and Mcp-Session-Id headers.",
  ],
] as const;

/** Goes through a whole sign-in at the public address, and stops at the first step that fails. */
export async function checkPublicAddress(wanted: string | undefined): Promise<Check[]> {
  const db = openDatabase(stateDirectory(process.env));
  const checks: Check[] = [];
  try {
    using rehearsal = new Rehearsal({ db, origin: servedOrigin(db, wanted) });
    for (const [name, step, fix] of STEPS) {
      const check = await rehearsal[step]().then(
        (message) => passed(name, message),
        (error: unknown) => failed(name, error, fix),
      );
      checks.push(check);
      if (check.status !== "ok") break;
    }
  } catch (error) {
    checks.push(failed("public address", error, "Check the state directory."));
  }
  return checks;
}
