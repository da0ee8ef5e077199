import type { NextStep, OperationStep, Wording } from "../base/next-step.ts";
import { shellCommand } from "../base/shell.ts";
import { shortId } from "../base/text.ts";

/** The command for each operation that the terminal has, given the short id of the step's task. */
const COMMANDS: Record<string, (id: string, args: OperationStep["arguments"]) => string> = {
  list_workspaces: () => "doctor",
  list_tasks: () => "list",
  task_result: (id, { view }) => `show ${id}${view === "log" ? " --log" : ""}`,
  submit_controlled_patch: (
    id,
    { parent_task_id, workspace_id: _id, base_head: _base, owner_steps: _steps, ...rest },
  ) =>
    `submit${parent_task_id ? ` --parent ${id}` : ""}${flags(rest)}${rest["rejected_patch"] ? "" : " FILE"}`,
  validate_controlled_patch: (id, { rerun }) => `validate ${id}${flags({ rerun })}`,
  rebase_controlled_patch: (id, { at, uncommitted_paths }) =>
    `rebase ${id}${flags({ at, uncommitted_paths })}`,
  apply_controlled_patch: (id, { despite_failure, wait_seconds }) =>
    `apply ${id}${flags({ despite_failure, wait_seconds })}`,
  commit_controlled_patch: (id, { branch, include_uncommitted, despite_failure, wait_seconds }) =>
    `commit ${id} -m MESSAGE${flags({ branch, include_uncommitted, despite_failure, wait_seconds })}`,
  revert_controlled_patch: (id, { wait_seconds }) => `revert ${id}${flags({ wait_seconds })}`,
};

/** An argument's flag is its name with dashes. */
function flags(args: OperationStep["arguments"]): string {
  return Object.entries(args)
    .filter(([, value]) => value)
    .map(
      ([name, value]) =>
        ` ${shellCommand([`--${name.replaceAll("_", "-")}`, ...(value === true ? [] : [value].flat().map(String))])}`,
    )
    .join("");
}

/** What a person types to take the step. Undefined for one that only a chat can take. */
export function commandFor(step: NextStep): string | undefined {
  if ("command" in step) return step.command;
  const { patch_task_id, task_id, parent_task_id, action } = step.arguments;
  const given = patch_task_id ?? task_id ?? parent_task_id;
  const id = typeof given === "string" ? shortId(given) : "ID";
  if (action === "discard") return `patchgate discard ${id}`;
  if (action === "interrupt") return `patchgate stop ${id}`;
  const command = COMMANDS[step.operation];
  return command && `patchgate ${command(id, step.arguments)}`;
}

export const forTerminal: Wording = (step) => {
  const command = commandFor(step);
  return command && `Run \`${command}\` to ${step.purpose}.`;
};
