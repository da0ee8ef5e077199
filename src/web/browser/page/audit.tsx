import type { JSX } from "preact";
import type { Audit } from "../../../base/finding.ts";
import type { Validation } from "../../../validation/verdict.ts";
import { Badge } from "../ui/badge.tsx";
import { Findings } from "../ui/evidence.tsx";
import type { Reading } from "./client.ts";
import { showPlace } from "./places.ts";
import { RefusalNotice } from "./refusal.tsx";

/** Something to say about a line of the proposal's version of a file. */
export interface LineNote {
  path: string;
  line: number;
  message?: string;
  /** No test ran the lines from `line` to this one. */
  idle_until?: number;
}

/** The findings that belong under a line of the diff, and the lines that no test ran. */
export function lineNotes({ findings }: Audit, validation: Validation | undefined): LineNote[] {
  const idle = (validation?.ready && !validation.outdated && validation.lines_not_run) || [];
  return [
    ...findings.flatMap(({ severity, path, line, message }) =>
      severity !== "note" && path !== undefined && line !== undefined ? [{ path, line, message }] : [],
    ),
    ...idle.flatMap(({ path, ranges }) => ranges.map(([line, idle_until]) => ({ path, line, idle_until }))),
  ];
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
        <Findings findings={data?.findings ?? []} onShow={showPlace} />
      )}
    </section>
  );
}
