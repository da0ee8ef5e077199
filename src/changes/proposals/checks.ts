import { randomUUID } from "node:crypto";
import type { Proposal } from "../../base/db/proposals.ts";
import { startOf } from "../../base/db/proposals.ts";
import { hasEnded, runs, type Run, type RunOf } from "../../base/db/runs.ts";
import type { ValidationSpec } from "../../base/db/run-specs.ts";
import { currentProcess } from "../../base/process/identity.ts";
import type { Report } from "../../base/schemas/report.ts";
import { startRun } from "../../runs/start.ts";
import { checksKey, checksOf, checksRunOf } from "../../validation/assessment.ts";
import { cachesKey } from "../../validation/base-caches.ts";
import { readChange } from "../../validation/checks/change.ts";
import { auditDiff, beyondReach } from "../../validation/checks/diff-findings.ts";
import { notChecked, questionsOf } from "../../validation/checks/questions.ts";
import { reportOf } from "../../validation/stored.ts";
import type { Context } from "../../workspaces/context.ts";
import { storeOf } from "../../workspaces/private-store.ts";
import type { Workspace } from "../../workspaces/workspace.ts";
import { wantsBaseRun } from "../../worktree/cache/base-caches.ts";

/** Records a verdict's checks, and starts the further runs if any are called for. Call it inside a transaction. */
export type BeginChecks = (validation: Run, report: Report, options?: { succeeds: boolean }) => void;

/** Reads the diff, which can be done while the verdict is still being reached. */
export async function planChecks(
  context: Context,
  workspace: Workspace,
  task_id: string,
  { commit, base, profile, rerun }: Pick<ValidationSpec, "commit" | "base" | "profile" | "rerun">,
): Promise<BeginChecks> {
  const store = await storeOf(context, workspace);
  const change = await readChange(store, base, commit, profile);
  const audit = await auditDiff(change, profile);
  return (validation, report, options) => {
    if (report.status === "INCOMPLETE") return;
    const spec = { commit, base, profile, rerun, validation_id: validation.id, audit };
    const work = { kind: "checks" as const, task_id, key: checksKey(validation, base), spec };
    const questions = questionsOf(change, profile, report);
    const caches = cachesKey({ stateDir: context.stateDir, sandbox: workspace, profile });
    if ((questions.length > 0 || wantsBaseRun(store, caches)) && profile.evidence_seconds !== 0) {
      return void startRun(context, workspace, { ...work, ...options });
    }
    const unasked = questions.map((question) => notChecked(question, "`validation.evidence_seconds` is 0"));
    runs.insert(context.db, {
      ...work,
      id: randomUUID(),
      root: workspace.root,
      state: "finished",
      runner: currentProcess(),
      children: [],
      progress: null,
      result: { findings: [...beyondReach(change, profile), ...unasked] },
      reported: false,
      created_at: Date.now(),
    });
  };
}

/**
 * The checks of a verdict for this proposal, started again if they were cut short. There are none yet if the verdict
 * was reached for another proposal, which has the same tree but starts from another commit.
 */
export async function ensureChecks(
  context: Context,
  workspace: Workspace,
  proposal: Pick<Proposal, "task_id" | "candidate" | "base" | "snapshot">,
  validation: Run,
): Promise<RunOf<"checks"> | undefined> {
  const { db } = context;
  const find = (): RunOf<"checks"> | undefined => checksRunOf(db, validation, proposal);
  const known = find();
  if (validation.kind !== "validation" || !hasEnded(validation)) return undefined;
  if (reportOf(validation).status === "INCOMPLETE" || (known && !checksOf(known)?.unfinished)) return known;
  const spec = { ...validation.spec, commit: proposal.candidate, base: startOf(proposal) };
  const begin = await planChecks(context, workspace, proposal.task_id, spec);
  return db.transaction(() => {
    if (find()?.id === known?.id) begin(validation, reportOf(validation));
    return find();
  });
}
