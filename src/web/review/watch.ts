import { hash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod";
import { toErrorBody } from "../../base/errors.ts";
import type { Engine } from "../../operations/engine.ts";
import { stateStamp } from "../../operations/state-stamp.ts";
import { answerApi } from "./api.ts";
import { spellForPage } from "./wording.ts";

/** Less than the 60 s for which nginx and other tunnels wait for an answer. An idle hour is 80 requests. */
const HOLD_MS = 45_000;

/** The checkout, the logs and the clock change without the database, so everything is read at least this often. */
const REREAD_MS = 1000;
const STAMP_MS = 40;

/** The reads that a page keeps up to date, each with the version that it has. */
export const watchedSchema = z
  .array(z.object({ name: z.string(), argument: z.string(), version: z.string().optional() }))
  .max(20);

type Watched = z.infer<typeof watchedSchema>;

/** For each watched read: its new version and its answer as JSON, or null if it has not changed. */
export type Updates = ({ version: string; text: string } | null)[];

/** Answers when one of the reads differs from the page's version, when the time is up, or when `isWanted` fails. */
export async function watch(
  engine: Engine,
  channel: string,
  watched: Watched,
  isWanted: () => boolean,
): Promise<Updates> {
  const deadline = performance.now() + HOLD_MS;
  while (performance.now() < deadline && isWanted()) {
    const [start, stamp] = [performance.now(), stateStamp(engine)];
    const updates = await Promise.all(watched.map((read) => updateOf(engine, channel, read)));
    if (updates.some(Boolean) && isWanted()) return updates;
    // A busy database must not keep this process reading all the time.
    await sleep(Math.min(performance.now() - start, REREAD_MS));
    const due = performance.now() + REREAD_MS;
    while (performance.now() < due && (stateStamp(engine) ?? stamp) === stamp) await sleep(STAMP_MS);
  }
  return watched.map(() => null);
}

async function updateOf(engine: Engine, channel: string, read: Watched[number]): Promise<Updates[number]> {
  const answer = await answerApi(engine, channel, read.name, { query: read.argument }).then(
    (data) => ({ data }),
    (error: unknown) => ({ data: undefined, error: toErrorBody(error) }),
  );
  const text = spellForPage(answer);
  // A log is read from where the last answer ended, so its text differs even when nothing is new.
  const end = answer.data && "end" in answer.data ? Number(answer.data.end) : undefined;
  const version = end?.toString() ?? hash("sha256", text, "base64url").slice(0, 16);
  return version === read.version ? null : { version, text };
}
