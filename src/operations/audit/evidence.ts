import { hash } from "node:crypto";
import { bounded } from "../../base/page.ts";
import { VERSION } from "../../base/version.ts";
import { readLedger } from "../../base/db/ledger.ts";
import { isAgentTask } from "../../base/db/tasks.ts";
import { totalUsage } from "../../base/db/turns.ts";
import type { EvidenceItem, Usage } from "../../base/evidence.ts";
import { summarizeFile, type FileSummary } from "../../changes/proposals/summary.ts";
import type { Database } from "../../base/db/database.ts";
import { readDiff, type Proposal } from "../../base/db/proposals.ts";
import { profileDigest } from "../../base/schemas/profile.ts";
import type { Report } from "../../base/schemas/report.ts";
import { safeExcerpt } from "../../validation/findings/excerpt.ts";
import type { Audit, Finding } from "../../base/finding.ts";
import type { Subject } from "./subject.ts";
import { stepLines } from "../../base/step-lines.ts";

/** The content of `evidence.json`. It holds no diff and no instruction file, and every list and text is bounded. */
export interface Evidence extends Audit {
  format: 1;
  patchgate: string;
  audited_at: string;
  findings_omitted?: number;
  task: {
    kind: string;
    state: string;
    workspace_id: string;
    parent_task_id: string | null;
    created_at: string;
    title: string;
  };
  proposal?: ProposalEvidence;
  validation?: ValidationEvidence;
  agent?: AgentEvidence;
  ledger: { at: string; action: string; outcome: string; approval: string | null }[];
}

interface ProposalEvidence extends Pick<Proposal, "state" | "tree"> {
  base_head: string | null;
  commit_sha?: string;
  diff_sha256: string;
  /** In words. */
  owner_steps?: string[];
  owner_steps_omitted?: number;
  files: FileSummary[];
  files_omitted?: number;
}

interface ValidationEvidence extends Pick<
  Report,
  "status" | "tests" | "reason" | "sandboxed" | "total_duration_ms"
> {
  summary: string;
  profile_source: string;
  profile_sha256: string;
  steps: (Report["steps"][number] & { command?: string })[];
}

type Command = Pick<EvidenceItem, "status" | "exit_code"> & { command: string };

interface AgentEvidence {
  executor: string;
  model?: string;
  turns: number;
  confined: boolean;
  usage: Usage;
  answer: string;
  /** The latest ones. */
  commands: Command[];
  commands_omitted?: number;
}

const LISTED_STEPS = 20;
/** In characters. They keep the page short enough for a pull request's description. */
const ROOM = { findings: 20_000, files: 10_000, commands: 8000, text: 2000, command: 200 };
const LEDGER_ENTRIES = 30;

export async function gatherEvidence(db: Database, subject: Subject, audit: Audit): Promise<Evidence> {
  const { workspace, task, proposal } = subject;
  const entries = readLedger(db, { root: task.root, task: task.id, limit: LEDGER_ENTRIES, offset: 0 });
  return {
    format: 1,
    patchgate: VERSION,
    audited_at: new Date().toISOString(),
    ...audit,
    ...bounded<"findings", Finding>("findings", audit.findings, ROOM.findings),
    task: {
      kind: task.kind,
      state: task.state,
      workspace_id: workspace.id,
      parent_task_id: task.parent_id,
      created_at: new Date(task.created_at).toISOString(),
      title: await safeExcerpt(task.title, ROOM.text),
    },
    proposal: proposal && {
      state: proposal.state,
      base_head: proposal.base,
      tree: proposal.tree,
      commit_sha: proposal.committed?.commit_sha,
      diff_sha256: hash("sha256", readDiff(db, task.id)),
      ...(proposal.steps && bounded("owner_steps", stepLines(proposal.steps.list, LISTED_STEPS), ROOM.files)),
      ...bounded("files", proposal.files.map(summarizeFile), ROOM.files),
    },
    validation: await validationEvidence(subject),
    agent: await agentEvidence(subject),
    ledger: entries.toReversed().map(({ at, action, outcome, approval }) => ({
      at: new Date(at).toISOString(),
      action,
      outcome,
      approval,
    })),
  };
}

async function validationEvidence({ validation, current }: Subject): Promise<ValidationEvidence | undefined> {
  if (!validation?.ready || validation.outdated || !current) return undefined;
  const { status, summary, tests, reason, sandboxed, total_duration_ms } = validation;
  const planned = [...current.profile.validation, ...current.profile.preparation];
  const steps = validation.steps.map(async (step) => {
    const argv = planned.find(({ name }) => name === step.name)?.argv;
    // The tail was redacted while it was whole.
    const output_tail =
      step.status === "PASS" ? "" : await safeExcerpt(step.output_tail.slice(-ROOM.text), ROOM.text);
    const command = argv && (await safeExcerpt(argv.join(" "), ROOM.command));
    return { ...step, name: await safeExcerpt(step.name, ROOM.command), command, output_tail };
  });
  const profile = { profile_source: current.source, profile_sha256: profileDigest(current.profile) };
  return {
    status,
    summary,
    tests,
    reason,
    sandboxed,
    total_duration_ms,
    ...profile,
    steps: await Promise.all(steps),
  };
}

async function agentEvidence({ task, turns }: Subject): Promise<AgentEvidence | undefined> {
  const last = turns.at(-1);
  if (!isAgentTask(task) || !last) return undefined;
  const { data } = task;
  const all = turns
    .flatMap(({ record }) => record.evidence)
    .filter(({ type }) => type === "commandExecution")
    .map(async ({ command = "", status, exit_code }) => ({
      command: await safeExcerpt(command, ROOM.command),
      status,
      exit_code,
    }));
  const latest = bounded("commands", (await Promise.all(all)).toReversed(), ROOM.commands);
  return {
    executor: data.executor,
    model: data.model && (await safeExcerpt(data.model, ROOM.command)),
    turns: turns.length,
    confined: turns.every(({ confined }) => confined),
    usage: totalUsage(turns),
    answer: await safeExcerpt(last.record.answer, ROOM.text),
    ...latest,
    commands: latest.commands.toReversed(),
  };
}
