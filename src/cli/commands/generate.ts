import { type Command, InvalidArgumentError } from "commander";
import { MAX_ROUNDS } from "../../base/limits.ts";
import { shortId } from "../../base/text.ts";
import type { OperationInput, OperationResult } from "../../operations/call.ts";
import type { At } from "../../changes/proposals/starting-point.ts";
import { atOption } from "../at-option.ts";
import { addCommand, positiveInteger } from "../command.ts";
import { type CommonOptions, openHere, Terminal } from "../context.ts";
import { printTask } from "../present-task.ts";
import { indent } from "../present.ts";
import { EXIT, note } from "../terminal.ts";
import { interruptOnSignal } from "./control.ts";

interface ChangeOptions extends CommonOptions {
  executor?: string;
  model?: string;
  reasoningEffort?: string;
  allowedPaths?: string[];
  maxRounds?: number;
}

export function addGenerating(program: Command): void {
  withChangeOptions(addCommand(program, "generate <request...>", "have a coding agent make a proposal"))
    .addOption(atOption())
    .action(async (request: string[], options: ChangeOptions & { at?: At }) => {
      const { terminal, workspace_id } = await openHere(options);
      const args = { workspace_id, at: options.at, ...requestOf(request, options) };
      await follow(terminal, options, await terminal.call("generate_controlled_patch", args));
    });

  withChangeOptions(
    addCommand(program, "refine <id> [request...]", "have an agent change a proposal further"),
  )
    .option("--comments", "send it the open comments; by default it is then the agent that made the proposal")
    .action(
      async (
        id: string,
        request: string[],
        options: ChangeOptions & { comments?: boolean },
        command: Command,
      ) => {
        if (request.length === 0 && !options.comments) command.error("error: give a request, or --comments");
        const { terminal } = await openHere(options);
        const args = { patch_task_id: id, ...requestOf(request, options) };
        const operation = options.comments ? "address_comments" : "refine_controlled_patch";
        await follow(terminal, options, await terminal.call(operation, args));
      },
    );
}

function withChangeOptions(command: Command): Command {
  return command
    .option(
      "-e, --executor <name>",
      "codex (the default), claude, dsh, opencode, gemini, auto or one of yours",
    )
    .option("--model <model>", "the model that the agent uses")
    .option("--reasoning-effort <effort>", "how hard it thinks")
    .option("--allowed-paths <patterns...>", "refuse changes to any other path")
    .option("--max-rounds <count>", "above 1: validate, and let the agent repair until PASS", rounds)
    .addHelpText("after", "\nCtrl-C interrupts the agent. If the terminal closes, the work goes on.");
}

function rounds(text: string): number {
  const count = positiveInteger(text);
  if (count > MAX_ROUNDS) throw new InvalidArgumentError(`The most is ${MAX_ROUNDS}.`);
  return count;
}

function requestOf(
  words: string[],
  options: ChangeOptions,
): Omit<OperationInput<"refine_controlled_patch">, "patch_task_id"> {
  const { executor, model, reasoningEffort, allowedPaths, maxRounds } = options;
  return {
    change_request: words.join(" "),
    executor,
    model,
    reasoning_effort: reasoningEffort,
    allowed_paths: allowedPaths,
    max_rounds: maxRounds,
  };
}

async function follow(
  terminal: Terminal,
  options: ChangeOptions,
  { task_id, executor_reason }: OperationResult<"generate_controlled_patch">,
): Promise<void> {
  interruptOnSignal(terminal, task_id);
  if (!options.json) note(["dim", [`Task ${shortId(task_id)}.`, executor_reason].join(" ").trim()]);
  const onOutput = (text: string): void => note(["dim", indent(text, 2)]);
  const result = await terminal.call("task_result", { task_id }, { onOutput });
  await terminal.show(result, () => printTask(terminal, task_id));
  process.exitCode = exitCodeOf(result);
}

function exitCodeOf({ state, stop_reason }: OperationResult<"task_result">): number {
  if (state === "failed") return EXIT.refused;
  if (stop_reason === undefined || stop_reason === "pass" || stop_reason === "no_new_failure") return EXIT.ok;
  return stop_reason === "incomplete" ? EXIT.incomplete : EXIT.refused;
}
