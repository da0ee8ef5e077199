import { useEffect, useState } from "preact/hooks";
import type { Reads } from "../../review/api.ts";
import type { Updates } from "../../review/watch.ts";
import { events, noticeRecovery, request, retryDelay, type Reading } from "./client.ts";

// One long poll keeps every live read up to date. It rests while the tab is hidden.

interface Subscription {
  name: keyof Reads;
  argument: () => string;
  /** Of the answer that was last given to `onAnswer`. */
  version?: string;
  onAnswer: (reading: Reading<never>) => void;
}

const subscriptions = new Set<Subscription>();
let current = new AbortController();
let timer: number | undefined;
let failures = 0;

/** Replaces the poll that is under way. Subscriptions that begin together share one request. */
function restart(delay = 0): void {
  current.abort();
  window.clearTimeout(timer);
  timer = window.setTimeout(() => void poll(), delay);
}

async function poll(): Promise<void> {
  const watched = [...subscriptions];
  // A tab that was opened in the background is still read once.
  if (watched.length === 0 || (document.hidden && (failures > 1 || watched.every(({ version }) => version))))
    return;
  const { signal } = (current = new AbortController());
  const reads = watched.map(({ name, argument, version }) => ({ name, argument: argument(), version }));
  const { data, error } = await request<Updates>(`watch?q=${encodeURIComponent(JSON.stringify(reads))}`, {
    signal,
  });
  if (signal.aborted) return;
  failures = error ? failures + 1 : 0;
  // A wrong token stays wrong, and each try would be a line in the ledger.
  const isHopeless = error?.code === "WRONG_TOKEN";
  for (const [index, subscription] of watched.entries()) {
    const update = data?.[index];
    if (update) {
      subscription.version = update.version;
      const reading = JSON.parse(update.text) as Reading<never>;
      noticeRecovery(reading.data);
      subscription.onAnswer(reading);
    } else if (isHopeless || failures > 1) {
      // Without a version, the next poll is answered at once, which takes the error away.
      subscription.version = undefined;
      subscription.onAnswer({ error });
    }
  }
  if (!isHopeless) restart(error ? retryDelay(failures) : 0);
}

document.addEventListener("visibilitychange", () => restart());
window.addEventListener("online", () => restart());
events.addEventListener("answered", () => failures > 0 && restart());

/** Calls `onAnswer` with the read's answer, and with each later one that differs. Gives the function that ends this. */
export function subscribe<Name extends keyof Reads>(
  name: Name,
  argument: () => string,
  onAnswer: (reading: Reading<Reads[Name]>) => void,
): () => void {
  const subscription = { name, argument, onAnswer };
  subscriptions.add(subscription);
  restart();
  return () => {
    if (subscriptions.delete(subscription)) restart();
  };
}

/** A read that stays up to date. The last data stays beside an error. Without an argument, it waits. */
export function useLive<Name extends keyof Reads>(
  name: Name,
  argument: string | undefined,
): Reading<Reads[Name]> {
  const [reading, setReading] = useState<Reading<Reads[Name]>>({});
  useEffect(() => {
    if (argument === undefined) return undefined;
    return subscribe(
      name,
      () => argument,
      (answer) => setReading(({ data }) => ({ data, ...answer })),
    );
  }, [name, argument]);
  return reading;
}
