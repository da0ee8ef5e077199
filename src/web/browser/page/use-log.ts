import { useEffect, useRef, useState } from "preact/hooks";
import type { Reading } from "./client.ts";
import { subscribe } from "./watch.ts";

/** Past this, the log is read anew, as the server has shortened it. */
const MAX_CHARS = 4_000_000;

/** A run's log, which grows at its end while it is `live`. Without a `runId`, nothing is read. */
export function useLog(taskId: string, runId: string | undefined, live: boolean): Reading<string> {
  const [reading, setReading] = useState<Reading<string>>({});
  const known = useRef({ runId, text: "", end: 0 });
  useEffect(() => {
    if (runId === undefined) return undefined;
    function position(): string {
      if (known.current.runId !== runId || known.current.text.length > MAX_CHARS)
        known.current = { runId, text: "", end: 0 };
      return `${taskId}:${known.current.end}`;
    }
    const stop = subscribe("log", position, ({ data, error }) => {
      if (data) known.current = { runId, text: known.current.text + data.text, end: data.end };
      setReading((earlier) => ({ data: data ? known.current.text : earlier.data, error }));
      if (data && !live) stop();
    });
    return stop;
  }, [taskId, runId, live]);
  return reading;
}
