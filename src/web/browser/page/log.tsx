import type { JSX } from "preact";
import { useRef, useState } from "preact/hooks";
import { RunReport, type RunReportProps } from "../log/report.tsx";
import { showPlace } from "./places.ts";
import { RefusalNotice } from "./refusal.tsx";
import { useLog } from "./use-log.ts";

interface LoggedRunProps extends Pick<RunReportProps, "failures" | "failures_omitted" | "step" | "children"> {
  taskId: string;
  /** Changes when there is a new run. Without it there has been none, and so there is no log. */
  runId?: string;
  live: boolean;
  /** Opens the log. Only the reader closes it again. */
  wanted: boolean;
  /** Whether there is a diff in which a failure's place can be shown. */
  hasDiff: boolean;
}

/** A run's report with its log, which is read only when it is open or has failures to point at. */
export function LoggedRun({ taskId, runId, live, wanted, hasDiff, ...report }: LoggedRunProps): JSX.Element {
  const [chosen, setChosen] = useState<boolean>();
  const wasWanted = useRef(false);
  wasWanted.current ||= wanted;
  const open = runId === undefined ? undefined : (chosen ?? wasWanted.current);
  const isNeeded = open === true || (report.failures?.length ?? 0) > 0;
  const { data, error } = useLog(taskId, isNeeded ? runId : undefined, live);
  return (
    <>
      <RunReport
        {...report}
        log={data}
        open={open}
        onToggle={setChosen}
        showPlace={hasDiff ? showPlace : undefined}
      />
      {error && data === undefined && <RefusalNotice error={error} />}
    </>
  );
}
