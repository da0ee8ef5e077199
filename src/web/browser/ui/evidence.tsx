import type { JSX } from "preact";
import type { Finding } from "../../../base/finding.ts";
import type { Validation } from "../../../validation/verdict.ts";
import { StateIcon } from "./badge.tsx";
import { PlaceLink, type Place } from "./place.tsx";
import { Text } from "./text.tsx";

const STATES: Record<Finding["severity"], string> = { failure: "fail", check: "warn", note: "note" };

/** The verdict and its evidence in one line, unless there is no more to it than the word that a badge shows. */
export function Summary({ validation }: { validation: Validation | undefined }): JSX.Element | null {
  if (!validation?.ready || !validation.summary.includes("·")) return null;
  return <p class="evidence-summary">{validation.summary}</p>;
}

export function Findings({
  findings,
  onShow,
}: {
  findings: readonly Finding[];
  onShow?: (place: Place) => void;
}): JSX.Element {
  return (
    <ul class="findings">
      {findings.map(({ severity, rule, message, path, line }) => (
        <li title={rule}>
          <StateIcon state={STATES[severity]} />
          <span>
            <Text>{message}</Text>{" "}
            {path !== undefined && <PlaceLink place={{ path, line }} onShow={onShow} />}
          </span>
        </li>
      ))}
    </ul>
  );
}
