import type { NewProposal } from "../../../../changes/proposals/summary.ts";
import type { ValidationResult } from "../../../../changes/proposals/validate.ts";
import type { Report } from "../../../../base/schemas/report.ts";
import type { Stage } from "../../../demo/stage.ts";

export const workspace_id = "shop";

export async function submit(
  stage: Stage,
  change: { diff: string } | { edits: object[] },
): Promise<NewProposal> {
  const base_head = await stage.git("rev-parse", "HEAD");
  return stage.call("submit_controlled_patch", { workspace_id, base_head, ...change });
}

/** Validates a proposal with a profile of this one step. */
export async function validate(
  stage: Stage,
  { task_id }: NewProposal,
  step: { argv: string[]; timeout_seconds?: number },
): Promise<Report> {
  const profile = { validation: [{ name: "self-test", ...step }], evidence_seconds: 0 };
  await stage.call("configure_validation_profile", { workspace_id, profile, confirmation: "CONFIGURE" });
  for (;;) {
    const result = await stage.call<ValidationResult>("validate_controlled_patch", {
      patch_task_id: task_id,
    });
    if (result.ready) return result;
  }
}

export function expectThat(condition: boolean, otherwise: string): void {
  if (!condition) throw new Error(otherwise);
}

export function expectVerdict({ status, detail = "", steps }: Report, expected: Report["status"]): void {
  const output = steps.at(-1)?.output_tail.slice(-500) ?? "";
  expectThat(status === expected, `The verdict was ${status}, not ${expected}. ${detail} ${output}`.trim());
}
