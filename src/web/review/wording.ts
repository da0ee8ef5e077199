import { type Wording, forOwner } from "../../base/next-step.ts";

/** The page's button for each operation that it has. */
const BUTTONS: Record<string, string> = {
  validate_controlled_patch: "Validate",
  rebase_controlled_patch: "Rebase",
  "rebase_controlled_patch work_tree": "Take in my edits",
  apply_controlled_patch: "Apply",
  commit_controlled_patch: "Commit",
  "commit_controlled_patch branch": "Commit to a branch",
  revert_controlled_patch: "Revert",
  "control_task discard": "Discard",
  "control_task interrupt": "Stop",
};

/** Words a next step for a person who reads the page. */
export const forPage: Wording = (step) => {
  if ("command" in step) return forOwner(step);
  const { action, at, branch } = step.arguments;
  const variant = action ?? at ?? (branch === undefined ? undefined : "branch");
  const button = BUTTONS[typeof variant === "string" ? `${step.operation} ${variant}` : step.operation];
  if (button) return `Use ${button} to ${step.purpose}.`;
  return ASK_THE_MODEL.includes(step.operation) ? `Ask the model to ${step.purpose}.` : undefined;
};

const ASK_THE_MODEL = ["submit_controlled_patch", "authorize_workspace_write"];
