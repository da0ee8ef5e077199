import * as z from "zod";
import type { Database } from "./database.ts";
import { defineTable } from "./table.ts";

export const ledgerEntrySchema = z.object({
  at: z.number(),
  client: z.string(),
  action: z.string(),
  root: z.string().nullable(),
  task_id: z.string().nullable(),
  /** `ok`, a verdict or an error code. */
  outcome: z.string(),
  message: z.string().nullable(),
  /** The channel through which a person approved. */
  approval: z.string().nullable(),
  cost_usd: z.number().nullable(),
});

type LedgerEntry = z.infer<typeof ledgerEntrySchema>;

export const ledger = defineTable("ledger", ledgerEntrySchema);

const MAX_MESSAGE_CHARS = 500;

/** Only error codes are in capitals with an underscore. */
const REFUSED = "outcome GLOB '[A-Z]*_*'";

/**
 * A caller can cause any number of refusals, so only this many are kept. Entries for what happened, or cost money, all
 * stay.
 */
const KEPT_REFUSALS = 20_000;
const TRIM_EVERY = 500;

export function record(
  db: Database,
  entry: Pick<LedgerEntry, "client" | "action" | "outcome"> & Partial<LedgerEntry>,
): void {
  ledger.insert(db, {
    at: Date.now(),
    root: null,
    task_id: null,
    approval: null,
    cost_usd: null,
    ...entry,
    message: entry.message?.slice(0, MAX_MESSAGE_CHARS) ?? null,
  });
  const [inserted] = db.all("SELECT last_insert_rowid() AS seq");
  if (Number(inserted?.["seq"]) % TRIM_EVERY === 0)
    keepNewest(db, `${REFUSED} AND cost_usd IS NULL`, KEPT_REFUSALS);
}

interface LedgerFilter {
  /** Entries that belong to no repository, such as a wrong token, match every root. */
  root?: string;
  /** The start of a task's id. */
  task?: string;
  refusedOnly?: boolean;
  limit: number;
  offset: number;
}

/** Newest first. */
export function readLedger(db: Database, filter: LedgerFilter): LedgerEntry[] {
  const { root = null, task = null, refusedOnly, limit, offset } = filter;
  const conditions = [
    "(?1 IS NULL OR root IS NULL OR root = ?1)",
    "(?2 IS NULL OR instr(task_id, ?2) = 1)",
    ...(refusedOnly ? [REFUSED] : []),
  ];
  const clause = `WHERE ${conditions.join(" AND ")} ORDER BY seq DESC LIMIT ?3 OFFSET ?4`;
  return ledger.all(db, clause, root, task, limit, offset);
}

const TURNED_AWAY = "connect";
const KEPT_TURNED_AWAY = 1000;

/** A request that a server refused before it knew the caller. Only the newest are kept. */
export function recordTurnedAway(db: Database, server: string, outcome: string, message: string): void {
  try {
    record(db, { client: server, action: TURNED_AWAY, outcome, message });
    keepNewest(db, `action = '${TURNED_AWAY}'`, KEPT_TURNED_AWAY);
  } catch {
    // The refusal stands, and the server stays up, even when the ledger cannot be written.
  }
}

function keepNewest(db: Database, condition: string, count: number): void {
  const older = `SELECT seq FROM ledger WHERE ${condition} ORDER BY seq DESC LIMIT -1 OFFSET ?`;
  ledger.remove(db, `WHERE seq IN (${older})`, count);
}
