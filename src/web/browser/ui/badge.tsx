import type { JSX } from "preact";
import type { TaskSummary } from "../../../operations/view/summary.ts";
import { Icon, type IconName } from "./icon.tsx";

export type Tone = "good" | "bad" | "warn" | "info" | "quiet";

const LOOKS: Record<string, [Tone, IconName?]> = {
  PASS: ["good", "check"],
  pass: ["good", "check"],
  completed: ["good", "check"],
  committed: ["good"],
  FAIL: ["bad", "cross"],
  fail: ["bad", "cross"],
  failed: ["bad", "cross"],
  declined: ["bad", "cross"],
  rejected: ["bad"],
  INCOMPLETE: ["warn", "alert"],
  outdated: ["warn", "clock"],
  warn: ["warn", "alert"],
  ran: ["quiet", "terminal"],
  running: ["info", "spinner"],
  queued: ["info", "circle"],
  applied: ["info"],
  waiting_for_supervisor_review: ["info"],
};

/** A command or a validation is completed whatever its outcome is, so that must not look like a success. */
export function workState({ kind, state }: Pick<TaskSummary, "kind" | "state">): string {
  return (kind === "job" || kind === "validation") && state === "completed" ? "ran" : state;
}

/** The one sign for a task in a list. */
export function TaskIcon({ task }: { task: TaskSummary }): JSX.Element {
  return <StateIcon state={task.verdict ?? (task.proposal_state ? "not validated" : workState(task))} />;
}

/** A state or a verdict, in its colour. */
export function Badge({ state }: { state: string }): JSX.Element {
  const [tone, icon] = LOOKS[state] ?? ["quiet"];
  return (
    <span class={`badge ${tone}`}>
      {icon && <Icon name={icon} />}
      {state.replace("waiting_for_supervisor_review", "answered")}
    </span>
  );
}

/** The same as a sign alone. */
export function StateIcon({ state }: { state: string }): JSX.Element {
  const [tone, icon = "circle"] = LOOKS[state] ?? ["quiet"];
  return (
    <span class={`state-icon ${tone}`} role="img" aria-label={state} title={state}>
      <Icon name={icon} />
    </span>
  );
}

export function ExitBadge({ code }: { code: number }): JSX.Element {
  return <span class={`badge ${code === 0 ? "good" : "bad"}`}>exit {code}</span>;
}

export function Counts({ additions, deletions }: { additions: number; deletions: number }): JSX.Element {
  return (
    <span class="counts">
      {additions > 0 && <span class="plus">+{additions}</span>}
      {deletions > 0 && <span class="minus">−{deletions}</span>}
    </span>
  );
}

export function total<Key extends string>(items: readonly Record<Key, number>[], key: Key): number {
  return items.reduce((sum, item) => sum + item[key], 0);
}
