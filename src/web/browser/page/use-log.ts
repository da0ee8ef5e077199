import { useEffect, useRef, useState } from "preact/hooks";
import { POLL_MS, read, type Reading } from "./client.ts";

/** Past this, the log is read anew, as the server has shortened it. */
const MAX_CHARS = 4_000_000;

/** A run's log, which grows at its end while it is `live`. Without a `runId`, nothing is read. */
export function useLog(taskId: string, runId: string | undefined, live: boolean): Reading<string> {
  const [reading, setReading] = useState<Reading<string>>({});
  const known = useRef({ runId, text: "", end: 0 });
  useEffect(() => {
    if (runId === undefined) return undefined;
    let timer: number | undefined;
    let isWanted = true;
    async function readOn(): Promise<void> {
      const isFresh = known.current.runId !== runId || known.current.text.length > MAX_CHARS;
      const { text, end } = isFresh ? { text: "", end: 0 } : known.current;
      const { data, error } = await read("live-log", `${taskId}:${end}`);
      if (!isWanted) return;
      if (data) known.current = { runId, text: text + data.text, end: data.end };
      setReading((earlier) => ({ data: data ? known.current.text : earlier.data, error }));
      if (live || error?.code === "UNREACHABLE") timer = window.setTimeout(() => void readOn(), POLL_MS);
    }
    void readOn();
    return () => {
      isWanted = false;
      window.clearTimeout(timer);
    };
  }, [taskId, runId, live]);
  return reading;
}
