import { visible } from "../../base/visible.ts";
import type { Approval } from "../../base/db/approvals.ts";
import { findProposal, stepsIn, type Snapshot } from "../../base/db/proposals.ts";
import { profileSchema, type Step } from "../../base/schemas/profile.ts";
import type { Context } from "../../workspaces/context.ts";
import { removedChecks } from "../../workspaces/profiles.ts";
import { workspaceEvenUnlisted } from "../../workspaces/registry.ts";
import { summarizeFile } from "../proposals/summary.ts";
import { titleOf } from "../proposals/titles.ts";
import { undoneBy } from "../proposals/transitions.ts";
import { describeRun, validationsOf } from "../../validation/verdict.ts";
import { stepLines } from "../../base/step-lines.ts";
import { shortId } from "../../base/text.ts";

const EFFECTS: Record<Approval["action"], string> = {
  APPLY: "write this proposal to the files of",
  COMMIT: "commit this proposal in",
  REVERT: "undo this proposal in",
  CONFIGURE: "validate with these commands in",
  AUTHORIZE: "permit APPLY, COMMIT and REVERT in",
  BIND: "let the model read",
  CREATE: "create the repository",
};

/**
 * What a person is asked to approve, apart from the diff. Text that a model wrote never starts a line, so it cannot
 * pass for one of Patchgate's.
 */
export function describeApproval(context: Context, approval: Approval, listedFiles = Infinity): string[] {
  const { action, root, client, task_id, content } = approval;
  const { message, profile, branch, replaces, despite_failure } = content;
  return [
    `${action}: ${EFFECTS[action]} ${root}`,
    ...(despite_failure === true ? ["Its validation FAILED. Approving writes it all the same."] : []),
    `Asked by: ${client}`,
    ...(task_id === null ? [] : proposalLines(context, approval, task_id, listedFiles)),
    ...(typeof replaces === "string"
      ? [`Replaces the applied proposal: ${replaces} (the diff leads from its files)`]
      : []),
    ...(typeof branch === "string" ? [`Branch: ${branch} (the checkout stays as it is)`] : []),
    ...(typeof message === "string" ? ["Message:", ...message.split("\n").map((line) => `  | ${line}`)] : []),
    ...(profile === undefined ? [] : removedChecks(context.db, root, profileSchema.parse(profile))).map(
      (check) => `It drops or changes this check of the project's: ${check}`,
    ),
    ...(profile === undefined ? [] : profileLines(profile)),
  ].map((line) => visible(line).replaceAll("\n", "^J"));
}

function proposalLines(
  context: Context,
  { root, action }: Approval,
  taskId: string,
  listedFiles: number,
): string[] {
  const { db } = context;
  const proposal = findProposal(db, taskId);
  if (!proposal) return [];
  const { base, tree, files, warnings, snapshot } = proposal;
  const workspace = workspaceEvenUnlisted(context, root);
  const run = workspace && validationsOf(db, workspace, proposal)?.current;
  const validation = run && describeRun(db, run, proposal);
  const verdict = validation && (validation.ready ? validation.summary : "running");
  const findings = ((validation?.ready && validation.findings) || []).filter(
    ({ severity, rule }) => severity !== "note" && !warnings.some((warning) => warning.rule === rule),
  );
  const steps = stepsIn(proposal);
  const undone = action === "APPLY" ? undoneBy(db, proposal) : [];
  const title = titleOf(db, proposal);
  const cut = (lines: string[]): string[] =>
    lines.length > listedFiles
      ? [...lines.slice(0, listedFiles), `  and ${lines.length - listedFiles} more`]
      : lines;
  return [
    `Proposal: ${taskId}`,
    ...(proposal.revision > 1 ? [`Revision: ${proposal.revision}`] : []),
    ...(title === undefined ? [] : [`Title: ${title}`]),
    `Base: ${base ?? "unborn"}`,
    `Tree: ${tree}`,
    `Verdict: ${verdict ?? "none under the current profile"}`,
    ...cut(
      findings.map(({ message, path }) => `Finding${path === undefined ? "" : ` in ${path}`}: ${message}`),
    ),
    ...cut(warnings.map(({ message }) => `Warning: ${message}`)),
    ...(steps.length > 0
      ? [
          action === "REVERT"
            ? "Steps that are undone:"
            : "Steps that only you can make, which the diff leaves out:",
        ]
      : []),
    ...stepLines(steps, listedFiles).map((line) => `  ${line}`),
    ...(steps.some((step) => step.action === "delete")
      ? [`Read a deleted file with: patchgate show ${shortId(taskId)} --deleted PATH`]
      : []),
    ...(files.length > 0 ? ["Files:"] : []),
    ...cut(files.map(summarizeFile).map(fileLine)),
    ...(undone.length > 0 ? ["Files of the applied revision, which it undoes:"] : []),
    ...cut(undone.map(({ effect, path }) => `  ${effect} ${path}`)),
    ...(snapshot
      ? [
          `Your uncommitted changes, which ${action === "COMMIT" ? "are committed with it" : "it builds on"}:`,
          ...cut(snapshot.files.map(fileLine)),
        ]
      : []),
  ];
}

function fileLine({ status, path, additions, deletions }: Snapshot["files"][number]): string {
  return `  ${status} ${path} +${additions} -${deletions}`;
}

function profileLines(stored: unknown): string[] {
  const { preparation, validation, ...settings } = profileSchema.parse(stored);
  const stepLine = ({ name, argv, timeout_seconds }: Step): string =>
    `  ${JSON.stringify(name)} runs ${JSON.stringify(argv)}${timeout_seconds ? ` for up to ${timeout_seconds} s` : ""}`;
  return [
    ...(preparation.length > 0 ? ["Preparation, with the network:", ...preparation.map(stepLine)] : []),
    "Validation:",
    ...validation.map(stepLine),
    `Settings: ${JSON.stringify(settings)}`,
  ];
}
