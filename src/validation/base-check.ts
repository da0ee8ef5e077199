import * as z from "zod";
import type { Database } from "../base/db/database.ts";
import { startOf, type Proposal } from "../base/db/proposals.ts";
import { hasEnded, type Run } from "../base/db/runs.ts";
import { withSubject } from "./key.ts";
import type { Profile } from "../base/schemas/profile.ts";
import type { Report } from "../base/schemas/report.ts";
import { reportOf, validationsByKey } from "./stored.ts";

/** Whether the step that failed also fails without the proposal. */
export const baseCheckSchema = z.object({
  state: z.enum(["running", "done", "unknown"]),
  same_step_fails: z.boolean().optional(),
  message: z.string(),
});

/** Where in the profile a report's steps begin. After a hit in the cache, it lists none of preparation. */
function firstPosition({ preparation }: Profile, report: Report): number {
  return report.preparation_cache === "hit" ? preparation.length : 0;
}

/** Of the report's last step, among the profile's steps of preparation and then of validation. */
export function lastPosition(profile: Profile, report: Report): number {
  return firstPosition(profile, report) + report.steps.length - 1;
}

/** What the step at which a run failed does on what the proposal starts from, under the same inputs. */
export function checkBase(
  db: Database,
  failed: Run,
  proposal: Pick<Proposal, "base" | "snapshot">,
): z.infer<typeof baseCheckSchema> | undefined {
  const start = startOf(proposal);
  if (failed.kind !== "validation" || start === null) return undefined;
  const place = proposal.snapshot ? "base with only the uncommitted changes" : "untouched base";
  const { profile, rerun } = failed.spec;
  const run = validationsByKey(db, failed.root, withSubject(failed.key ?? "", start))?.current;
  if (run && !hasEnded(run)) {
    return { state: "running", message: `The ${place} is being tested too. Ask again for the answer.` };
  }
  const report = reportOf(failed);
  const step = `Step ${JSON.stringify(report.steps.at(-1)?.name)}`;
  const onBase = run && (!rerun || run.created_at >= failed.created_at) ? reportOf(run) : undefined;
  const sameStep = onBase?.steps[lastPosition(profile, report) - firstPosition(profile, onBase)]?.status;
  if (sameStep === "FAIL") {
    return { state: "done", same_step_fails: true, message: `${step} also fails on the ${place}.` };
  }
  if (sameStep === "PASS") {
    return { state: "done", same_step_fails: false, message: `${step} passes on the ${place}.` };
  }
  return { state: "unknown", message: `${step} has no verdict on the ${place}.` };
}
