import type { Context } from "hono";
import { html } from "hono/html";
import type { Database } from "../../base/db/database.ts";
import { recordTurnedAway } from "../../base/db/ledger.ts";
import { minuteCounter } from "./rate-limit.ts";
import { prose, sendView } from "./view.ts";

/** Why a request can be turned away before it reaches an operation. */
const REFUSALS = {
  FOREIGN_HOST: {
    status: 403,
    hint: "Use 127.0.0.1. An MCP server takes a tunnel's name with --public-url or --allow-host.",
  },
  FOREIGN_ORIGIN: { status: 403, hint: "Pages of other sites cannot call this server." },
  WRONG_TOKEN: { status: 401, hint: "The server said at its start where the token is." },
  NOT_PAIRED: { status: 401, hint: "Run `patchgate pair` on the server's machine, and enter its code here." },
  WRONG_CODE: { status: 401, hint: "Correct it, or run `patchgate pair` for a new one." },
  SIGN_IN_EXPIRED: { status: 400, hint: "Go back to the app, and connect again." },
  TOO_MANY_REQUESTS: { status: 429, hint: "Try again in a minute." },
  LIMIT_EXCEEDED: { status: 413, hint: "Shorten the text." },
} as const;

/** Anyone who reaches the port can be refused, so a flood must cost the database next to nothing. */
const RECORDED_PER_MINUTE = 20;

export type RecordRefusal = (code: string, message: string) => void;

/** Each code is counted by itself, so that a flood of one kind hides no other. */
export function refusalRecorder(db: Database, server: string): RecordRefusal {
  const count = minuteCounter();
  return (code, message) => {
    const nth = count(code);
    if (nth > RECORDED_PER_MINUTE) return;
    const last = nth === RECORDED_PER_MINUTE ? " More such refusals this minute go unrecorded." : "";
    recordTurnedAway(db, server, code, message + last);
  };
}

declare module "hono" {
  interface ContextVariableMap {
    recordRefusal: RecordRefusal;
  }
}

/** Records a refusal, and words it for its reader: a person, an OAuth client or any other program. */
export function refuse(
  c: Context,
  code: keyof typeof REFUSALS,
  message: string,
): Response | Promise<Response> {
  c.var.recordRefusal(code, message);
  const { status, hint } = REFUSALS[code];
  if (code === "WRONG_TOKEN") c.header("www-authenticate", 'Bearer realm="patchgate"');
  if (code === "TOO_MANY_REQUESTS") c.header("retry-after", "60");
  if (c.req.header("accept")?.startsWith("text/html"))
    return sendView(c, status, { title: message, body: html`<p>${prose(hint)}</p>` });
  if (c.req.path.startsWith("/oauth/"))
    return c.json({ error: code.toLowerCase(), error_description: `${message} ${hint}` }, status);
  return c.json({ error: { code, message, hint, details: {} } }, status);
}

/** A stranger's text, as a message may name it. */
export function quote(text: string): string {
  return JSON.stringify(text.slice(0, 100));
}
