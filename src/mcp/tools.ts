import { bounded, fit } from "../base/page.ts";
import type { ProposalSummary } from "../changes/proposals/summary.ts";
import { boundedSummary, roomBeside, withListPage } from "./budget.ts";
import { fitCommandResult } from "./command-page.ts";
import { cursorOf } from "./cursors.ts";
import { listingHash } from "./listing.ts";
import { fitTaskResult } from "./task-page.ts";
import { type Tool, toolFor } from "./tool.ts";
import { briefValidation } from "./validation.ts";

const MORE =
  'Some lists were cut to fit the result. For the rest: search_workspace with mode "name", git_history with view "diff", list_tasks, and read_files from next_line.';

const newProposal = {
  fit: (result: ProposalSummary) => ({ ...result, ...boundedSummary(result, roomBeside({})) }),
};

const filesWritten = {
  fit: ({ changed_paths, ...result }: { changed_paths: string[] }) => ({
    ...result,
    ...bounded("changed_paths", changed_paths, roomBeside(result)),
  }),
};

/** The operations that a model gets as tools, and how each result that can be long is cut. */
export const TOOLS: readonly Tool[] = [
  toolFor("list_workspaces", {
    fit({ workspaces, ...about }, { service }) {
      const executors = about.executors.map((each) =>
        each.available ? each : { name: each.name, available: false, fix: each.fix },
      );
      const server = { ...about, executors, tool_list_hash: listingHash(service.tools) };
      return { ...bounded("workspaces", workspaces, roomBeside(server)), ...server };
    },
  }),
  toolFor("bind_project"),
  toolFor("create_project"),
  toolFor("authorize_workspace_write"),
  toolFor("configure_validation_profile"),
  toolFor("workspace_snapshot", { fit: (view) => ({ ...view, more: view.cut_by && MORE }) }),
  toolFor("read_files"),
  toolFor("search_workspace"),
  toolFor("git_history"),
  toolFor("submit_controlled_patch", newProposal),
  toolFor("validate_controlled_patch", {
    fit(result, request) {
      // A client that has waited for the checks had the steps' output with the verdict.
      const cursor = cursorOf(request, `verdict of ${result.patch_task_id}`);
      const isKnown = result.ready && result.reused && cursor.isOpen();
      if (result.ready && result.checks_pending) cursor.set(0);
      else cursor.close();
      return briefValidation(
        isKnown ? { ...result, steps: result.steps.map((step) => ({ ...step, output_tail: "" })) } : result,
      );
    },
  }),
  toolFor("rebase_controlled_patch", newProposal),
  toolFor("generate_controlled_patch"),
  toolFor("refine_controlled_patch"),
  toolFor("run_task"),
  toolFor("list_executor_threads"),
  toolFor("run_command", { fit: fitCommandResult }),
  toolFor("apply_controlled_patch", filesWritten),
  toolFor("commit_controlled_patch"),
  toolFor("revert_controlled_patch", filesWritten),
  toolFor("task_result", { isPaged: true, fit: fitTaskResult }),
  toolFor("control_task", {
    fit: ({ command, ...result }, request) => ({
      ...result,
      ...(command && fitCommandResult(command, request)),
    }),
  }),
  toolFor("list_tasks", {
    fit(result, { args: { offset = 0 } }) {
      const tasks = fit(result.tasks, roomBeside({}));
      return tasks.length < result.tasks.length
        ? { ...result, tasks, next_offset: offset + tasks.length }
        : result;
    },
  }),
  toolFor("audit_task", {
    isPaged: true,
    fit: ({ findings, ...audit }, { offset = 0 }) => withListPage(audit, "findings", findings, offset),
  }),
];
