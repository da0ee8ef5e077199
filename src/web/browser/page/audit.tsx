import type { JSX } from "preact";
import type { Audit, Finding } from "../../../base/finding.ts";
import { Badge, StateIcon } from "../ui/badge.tsx";
import { PlaceLink } from "../ui/place.tsx";
import { Text } from "../ui/text.tsx";
import type { Reading } from "./client.ts";
import { showPlace } from "./places.ts";
import { RefusalNotice } from "./refusal.tsx";

const STATES: Record<Finding["severity"], string> = { failure: "fail", check: "warn", note: "note" };

/** Something to say about a line of the proposal's version of a file. */
export interface LineNote {
  path: string;
  line: number;
  message: string;
}

/** The findings that belong under a line of the diff. */
export function lineNotes({ findings }: Audit): LineNote[] {
  return findings.flatMap(({ severity, path, line, message }) =>
    severity !== "note" && path !== undefined && line !== undefined ? [{ path, line, message }] : [],
  );
}

export function AuditPanel({ data, error }: Reading<Audit>): JSX.Element {
  return (
    <section class="panel" aria-label="Audit">
      <header>
        <h2>Audit</h2>
        {data && !error && <Badge state={data.verdict} />}
      </header>
      {error ? (
        <RefusalNotice error={error} />
      ) : (
        <ul class="findings">
          {data?.findings.map((finding) => (
            <FindingRow {...finding} />
          ))}
        </ul>
      )}
    </section>
  );
}

function FindingRow({ severity, rule, message, path, line }: Finding): JSX.Element {
  return (
    <li title={rule}>
      <StateIcon state={STATES[severity]} />
      <span>
        <Text>{message}</Text> {path !== undefined && <PlaceLink place={{ path, line }} onShow={showPlace} />}
      </span>
    </li>
  );
}
