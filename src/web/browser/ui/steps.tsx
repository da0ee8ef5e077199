import type { JSX } from "preact";
import { seconds } from "../../../base/text.ts";
import type { Validation } from "../../../validation/verdict.ts";
import { StateIcon } from "./badge.tsx";
import { Text } from "./text.tsx";

/** The one word for a validation: its verdict, or how far it has come. */
export function verdictWord(validation: Validation | undefined): string {
  if (!validation) return "not validated";
  if (!validation.ready) return validation.state;
  return validation.outdated ? "outdated" : validation.status;
}

/** The steps that ran, the one that runs, and those of `planned` that have not. */
export function Steps({
  validation,
  planned = [],
}: {
  validation?: Validation;
  planned?: string[];
}): JSX.Element {
  const ran = validation?.steps ?? [];
  const current = validation?.ready === false ? validation.current_step : undefined;
  const names = [...ran.map(({ name }) => name), ...(current === undefined ? [] : [current])];
  // Preparation that came from the cache leaves no step behind, so the rest is counted from the last name.
  const ahead = planned.slice(planned.lastIndexOf(names.at(-1) ?? "") + 1);
  const later = (validation?.ready && validation.later_steps) || [];
  const step = (name: string, state: string, detail: string): JSX.Element => (
    <li>
      <StateIcon state={state} />
      <span class="name">
        <Text>{name}</Text>
      </span>
      <span class="muted">
        <Text>{detail}</Text>
      </span>
    </li>
  );
  return (
    <ol class="steps">
      {ran.map((done) => {
        const exit = "exit_code" in done && done.exit_code ? `exit ${Number(done.exit_code)} · ` : "";
        const from = validation?.ready ? validation.profile?.steps_from[done.name] : undefined;
        return step(done.name, done.status, (from ? `${from} · ` : "") + exit + seconds(done.duration_ms));
      })}
      {current !== undefined && step(current, "running", "")}
      {later.map(({ name, status }) => step(name, status, "in a further run"))}
      {ahead.slice(later.length).map((name) => step(name, "not run", validation?.ready ? "not run" : ""))}
    </ol>
  );
}
