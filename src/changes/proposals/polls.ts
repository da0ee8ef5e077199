import type { Database } from "../../base/db/database.ts";
import type { Run } from "../../base/db/runs.ts";
import type { Context } from "../../workspaces/context.ts";

// A model polls a rerun by repeating its call, so a poll looks like a request for another rerun. It counts as a poll
// only from the client that this process has just told to ask again. Anyone else, and anyone later, gets a new run.

const POLL_WITHIN_MS = 2 * 60 * 1000;

/** When each expected poll stops being expected, by client and run. */
const expected = new WeakMap<Database, Map<string, number>>();

export function expectPoll({ db, call }: Context, run: Run): void {
  if (call.person) return;
  const now = Date.now();
  const live = [...(expected.get(db) ?? [])].filter(([, until]) => until > now);
  expected.set(db, new Map(live).set(`${call.client} ${run.id}`, now + POLL_WITHIN_MS));
}

export function isPoll({ db, call }: Context, run: Run): boolean {
  return (expected.get(db)?.get(`${call.client} ${run.id}`) ?? 0) > Date.now();
}

export function forgetPoll({ db, call }: Context, run: Run): void {
  expected.get(db)?.delete(`${call.client} ${run.id}`);
}
