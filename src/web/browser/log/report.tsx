import type { ComponentChildren, JSX } from "preact";
import { useMemo, useRef, useState } from "preact/hooks";
import { historyOf } from "../../../base/failure-history.ts";
import { plural } from "../../../base/text.ts";
import type { Failure, FailureList } from "../../../base/schemas/failure.ts";
import { StateIcon } from "../ui/badge.tsx";
import { Disclosure } from "../ui/disclosure.tsx";
import { PlaceLink, type Place } from "../ui/place.tsx";
import { outputText, Text } from "../ui/text.tsx";
import { findFailures } from "./find.ts";
import type { Stretch } from "./pane.ts";
import { LogView } from "./view.tsx";

export interface RunReportProps extends Partial<FailureList> {
  /** The step that the failures are of. */
  step?: string;
  /** Undefined until it has been read. */
  log?: string;
  /** Whether the log is shown. Without it, there is no log. */
  open?: boolean;
  onToggle: (open: boolean) => void;
  showPlace?: (place: Place) => void;
  /** What stands between the failures and the log. */
  children?: ComponentChildren;
}

/** What a run came to: its failures first, each a link into the log below. */
export function RunReport(props: RunReportProps): JSX.Element {
  const { failures = [], failures_omitted, step, log, open, onToggle, showPlace, children } = props;
  const [sought, setSought] = useState<Stretch>();
  const end = useRef<HTMLDivElement>(null);
  const text = useMemo(() => outputText(log ?? ""), [log]);
  const [stretches, found] = useMemo(() => {
    const all = findFailures(text, failures, step);
    return [all, all.filter((stretch) => stretch !== undefined)];
  }, [text, JSON.stringify(failures)]);

  function seek(stretch: Stretch): void {
    onToggle(true);
    setSought({ ...stretch });
    requestAnimationFrame(() => end.current?.scrollIntoView({ block: "nearest" }));
  }
  return (
    <>
      {failures.length > 0 && (
        <ol class="failures" aria-label="Failures">
          {failures.map((failure, index) => {
            const stretch = stretches[index];
            return (
              <FailureRow {...failure} onSeek={stretch && (() => seek(stretch))} showPlace={showPlace} />
            );
          })}
          {failures_omitted !== undefined && (
            <li class="muted">And {plural(failures_omitted, "more failure")}.</li>
          )}
        </ol>
      )}
      {children}
      {open !== undefined && (
        <div ref={end}>
          <Disclosure label="Log" open={open} onToggle={onToggle}>
            {log !== undefined && <LogView text={text} failures={found} sought={sought} />}
          </Disclosure>
        </div>
      )}
    </>
  );
}

interface FailureRowProps extends Failure, Pick<RunReportProps, "showPlace"> {
  /** Undefined where the log does not hold the failure. */
  onSeek?: () => void;
}

function FailureRow({ onSeek, showPlace, ...failure }: FailureRowProps): JSX.Element {
  const { name, message, path, line, on_base } = failure;
  const history = historyOf(failure);
  return (
    <li>
      <StateIcon state="failed" />
      <p>
        <strong>
          <Text>{name}</Text>
        </strong>
        {history && <span class={`badge ${on_base === "fails" ? "quiet" : "bad"}`}>{history}</span>}
        {path !== undefined && <PlaceLink place={{ path, line }} onShow={showPlace} />}
        {onSeek && (
          <button type="button" class="link seek" onClick={onSeek}>
            Show in log
          </button>
        )}
      </p>
      {message !== "" && <pre>{outputText(message)}</pre>}
    </li>
  );
}
