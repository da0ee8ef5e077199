import { nameSome } from "../../base/page.ts";
import { writtenFiles, type Proposal } from "../../base/db/proposals.ts";
import type { Task } from "../../base/db/tasks.ts";
import type { Turn } from "../../base/db/turns.ts";
import type { Profile } from "../../base/schemas/profile.ts";
import { auditClaimedChecks } from "./claimed-checks.ts";
import { auditClaimedFiles } from "./claimed-files.ts";
import type { RawFinding } from "../../base/finding.ts";

/** What an agent said, against what it was seen to do. */
export function auditAgent(
  task: Task,
  turns: readonly Turn[],
  proposal?: Pick<Proposal, "files" | "steps">,
  passedProfile?: Profile,
): RawFinding[] {
  const records = turns.map(({ record }) => record);
  return [
    ...(proposal ? auditClaimedFiles(turns, new Set(writtenFiles(proposal).map(({ path }) => path))) : []),
    ...auditClaimedChecks(records, passedProfile),
    ...conduct(task, turns),
  ];
}

function conduct({ kind }: Task, turns: readonly Turn[]): RawFinding[] {
  const about = (names: string[], finding: RawFinding): RawFinding[] =>
    names.length > 0 ? [{ ...finding, quote: nameSome([...new Set(names)]) }] : [];
  const denied = turns
    .flatMap(({ record }) => record.evidence)
    .filter(({ status }) => status === "declined")
    .map(({ command, tool, changes, type }) => command ?? tool ?? changes?.[0]?.path ?? type);
  const isUnseen = turns.length === 0 || turns.some(({ record }) => !record.observed);
  const unseen: RawFinding = {
    // For a change, git's diff shows what happened. For an answer, the events are the only evidence.
    severity: kind === "run_task" ? "check" : "note",
    rule: "events_missing",
    message: "No events were recorded of this agent, so the commands that it ran are unverifiable.",
  };
  return [
    ...about(
      turns.flatMap(({ checkout_changed }) => checkout_changed),
      {
        severity: "check",
        rule: "checkout_changed",
        message: "The checkout changed while the agent ran without a sandbox",
      },
    ),
    ...about(kind === "run_task" ? turns.flatMap(({ changed_paths }) => changed_paths) : [], {
      severity: "check",
      rule: "writes_discarded",
      message:
        "The agent was only to read, but wrote files. They were thrown away, and its answer may rest on them",
    }),
    ...about(denied, { severity: "note", rule: "actions_denied", message: "The agent was denied" }),
    ...(isUnseen ? [unseen] : []),
  ];
}
