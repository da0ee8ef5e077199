import { Option, type Command } from "commander";
import { shortId } from "../../base/text.ts";
import { spellBytes } from "../../base/utf8.ts";
import { groupBy } from "../../base/lists.ts";
import type { OperationInput } from "../../operations/call.ts";
import { OPERATIONS } from "../../operations/index.ts";
import type { TaskSummary } from "../../operations/view/summary.ts";
import { addCommand, positiveInteger, printJson } from "../command.ts";
import { openHere, type CommonOptions } from "../context.ts";
import { printLog, printTask } from "../present-task.ts";
import { badge, localTime, printDiff } from "../present.ts";
import { note, print } from "../terminal.ts";

interface ListOptions extends CommonOptions {
  state?: OperationInput<"list_tasks">["state"];
  limit?: number;
  offset?: number;
}

interface ShowOptions extends CommonOptions {
  log?: boolean;
  query?: string;
  patch?: boolean;
  deleted?: string;
  offset?: number;
}

const MAX_PAGE = 100;

export function addInspection(program: Command): void {
  addCommand(program, "list [text]", "list proposals and tasks, newest first")
    .addOption(
      new Option("--state <state>", "only those in this state").choices(
        OPERATIONS.list_tasks.input.shape.state.unwrap().options,
      ),
    )
    .option("-n, --limit <count>", "how many to show", positiveInteger)
    .option("--offset <count>", "how many to skip", positiveInteger)
    .action(async (query: string | undefined, options: ListOptions) => {
      const { terminal, workspace_id } = await openHere(options);
      const { state, limit, offset } = options;
      const filter = { workspace_id, state, query, limit: limit && Math.min(limit, MAX_PAGE), offset };
      await terminal.show(await terminal.call("list_tasks", filter), printTasks);
    });

  addCommand(program, "show <id>", "show a proposal with its verdict and diff")
    .option("--log", "show the log of its validation or run instead")
    .option("--query <text>", "show only the log's lines with this text")
    .option("--patch", "print only the diff; into a pipe or file, byte for byte")
    .option("--deleted <path>", "print a file that its steps delete")
    .option("--offset <count>", "with --json, leave out this many characters", positiveInteger)
    .action(async (task_id: string, options: ShowOptions) => {
      const { terminal } = await openHere(options);
      const { query, deleted: path } = options;
      if (path !== undefined) {
        return terminal.show(await terminal.call("read_deleted_file", { task_id, path }), ({ text, bytes }) =>
          text === undefined
            ? note(`It is binary or very large: ${bytes} bytes.`)
            : print(text.replace(/\n$/, "")),
        );
      }
      if (options.json) {
        const view = options.log ? "log" : undefined;
        const result = await terminal.call("task_result", { task_id, view, query, wait_seconds: 0 });
        return printJson({ ...result, output: result.output?.slice(options.offset) });
      }
      if (options.log || query !== undefined) return printLog(terminal, task_id, query);
      if (!options.patch) return printTask(terminal, task_id);
      const { diff, has_steps } = await terminal.call("read_diff", { task_id });
      if (has_steps)
        note([
          "yellow",
          `The diff leaves out the steps that come before it. See: patchgate show ${shortId(task_id)}`,
        ]);
      if (process.stdout.isTTY) printDiff(spellBytes(diff));
      else process.stdout.write(diff);
    });
}

function printTasks({ tasks, next_offset }: { tasks: TaskSummary[]; next_offset?: number }): void {
  if (tasks.length === 0) note("Nothing here. `patchgate submit FILE` makes a proposal.");
  // A change is listed where its newest revision is, with the others below it.
  const groups = groupBy(tasks, (task) => task.change_id ?? task.task_id);
  for (const group of groups.values()) {
    const ordered = group.toSorted(
      (a, b) => Number(Boolean(a.superseded_by)) - Number(Boolean(b.superseded_by)),
    );
    for (const [index, task] of ordered.entries()) printRow(task, index === 0);
  }
  if (next_offset !== undefined) note(["dim", `More with --offset ${next_offset}.`]);
}

function printRow(task: TaskSummary, isFirst: boolean): void {
  const { revision = 1, superseded_by, parent_task_id } = task;
  const state = task.proposal_state ?? task.state.replace("_for_supervisor_review", "");
  const notes = [
    isFirst && revision > 1 && `revision ${revision}`,
    isFirst && revision === 1 && parent_task_id && `from ${shortId(parent_task_id)}`,
    isFirst && superseded_by && `superseded by ${shortId(superseded_by)}`,
  ].filter(Boolean);
  print(
    [isFirst ? "bold" : "dim", shortId(task.task_id)],
    "  ",
    ["dim", localTime(task.created_at)],
    "  ",
    badge(superseded_by ? "superseded" : state, 11),
    badge(task.verdict ?? "", 12),
    isFirst ? task.title.replace(/\s+/g, " ") : ["dim", `  revision ${revision}`],
    ["dim", notes.length > 0 ? ` (${notes.join(", ")})` : ""],
  );
  if (isFirst && task.verdict_summary?.includes("·")) print(["dim", `          ${task.verdict_summary}`]);
}
