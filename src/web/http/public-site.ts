import type { Database } from "../../base/db/database.ts";

/** A server's public address, and the state that is kept for it. */
export interface PublicSite {
  db: Database;
  /** Such as `https://gate.example.com`. It is the OAuth issuer, and is never taken from a request. */
  origin: string;
}

/** The one OAuth scope. What a sign-in may do is the owner's choice, and no client can ask for more. */
export const SCOPE = "mcp";

export const MINUTE_MS = 60_000;

export function resourceOf(origin: string): string {
  return `${origin}/mcp`;
}

/** Hosts also name the resource by the bare origin, or with a final slash. */
export function canonicalResource(origin: string, asked: string): string {
  const href = URL.parse(asked)?.href;
  return ["/", "/mcp", "/mcp/"].some((path) => href === origin + path) ? resourceOf(origin) : asked;
}

/** Requests come in bursts, and each write to the database is flushed to disk. */
export function isUseWorthNoting({ used_at }: { used_at: number }): boolean {
  return Date.now() - used_at > MINUTE_MS;
}
