import { createInterface } from "node:readline";
import type { Command } from "commander";
import { PatchgateError } from "../../base/errors.ts";
import { shortId } from "../../base/text.ts";
import type { CommandResult } from "../../operations/view/command.ts";
import type { At } from "../../changes/proposals/starting-point.ts";
import { atOption, uncommittedPathsOption } from "../at-option.ts";
import { addCommand } from "../command.ts";
import { type CommonOptions, openHere, type Terminal } from "../context.ts";
import { printCommandEnd, printProposed } from "../present-command.ts";
import { printError } from "../present.ts";
import { EXIT, note, printPart } from "../terminal.ts";
import { interruptOnSignal } from "./control.ts";

interface RunOptions extends CommonOptions {
  command?: string;
  paths?: string[];
  at?: At;
  uncommittedPaths?: string[];
  propose?: boolean;
  fresh?: boolean;
  title?: string;
  stdin?: boolean;
}

const EXAMPLES = `
  patchgate run -- npm test                   on HEAD
  patchgate run 3f2a -- npx mocha test/a.js   on a proposal
  patchgate run 3f2a -c lock --propose        a named command, whose changes become a proposal

It exits with the program's own code, or with 3 if the program did not finish.`;

export function addRun(program: Command): void {
  addCommand(program, "run [words...]", "run a program on HEAD or a proposal, in a warm worktree")
    .usage("[options] [id] -- <program...>")
    .option("-c, --command <name>", "run this named command of the workspace")
    .option("--paths <paths...>", "for the named command's {paths}")
    .addOption(atOption())
    .addOption(uncommittedPathsOption())
    .option("--propose", "make the files that it changes a proposal")
    .option("--fresh", "drop ignored files, and prepare again")
    .option("--title <title>", "name the command, and its proposal")
    .option("--stdin", "pass the lines of standard input on to the program")
    .addHelpText("after", EXAMPLES)
    .action(async (words: string[], options: RunOptions) => {
      const { command, paths, at, uncommittedPaths: uncommitted_paths, propose, fresh, title } = options;
      const target = splitWords(words, command !== undefined);
      const { terminal, workspace_id } = await openHere(options);
      const request = { workspace_id, ...target, command, paths, at, uncommitted_paths, propose, fresh };
      const { task_id } = await terminal.call("run_command", {
        ...request,
        title,
        stdin: options.stdin ? "open" : undefined,
        wait_seconds: 0,
      });
      interruptOnSignal(terminal, task_id);
      if (options.stdin) void passInput(terminal, task_id);
      const result = await terminal.call("read_command", { task_id }, { onOutput: printPart });
      if (options.stdin) process.stdin.destroy();
      await terminal.show(result, async () => {
        printCommandEnd(result);
        if (result.error) return printError(result.error);
        if (result.can_propose) return note(["dim", `Next: patchgate propose ${shortId(task_id)}`]);
        if (propose) await printProposed(terminal, task_id, result.proposal);
      });
      process.exitCode = exitCodeOf(result);
    });
}

async function passInput(terminal: Terminal, task_id: string): Promise<void> {
  const send = (instruction: string): Promise<unknown> =>
    terminal.call("control_task", { task_id, action: "input", instruction, wait_seconds: 0 });
  try {
    for await (const line of createInterface({ input: process.stdin })) await send(line);
    await send("\u0004");
  } catch {
    // The program has ended, which its result says.
  }
}

/** The parser drops the `--` between the id and the program, so its place is taken from the raw arguments. */
function splitWords(words: string[], isNamed: boolean): { patch_task_id?: string; argv?: string[] } {
  const dashes = process.argv.indexOf("--");
  const argv = dashes < 0 ? [] : process.argv.slice(dashes + 1);
  const ids = words.slice(0, words.length - argv.length);
  if (ids.length <= 1 && isNamed === (argv.length === 0))
    return { patch_task_id: ids[0], argv: isNamed ? undefined : argv };
  throw new PatchgateError(
    "INVALID_ARGUMENT",
    "Give either a program after --, or a name with --command.",
    "For example: patchgate run -- npm test, or patchgate run ID --command test --paths test/a.js",
  );
}

function exitCodeOf({ exit_code, failed_preparation, error }: CommandResult): number {
  if (exit_code === undefined || failed_preparation !== undefined) return EXIT.incomplete;
  return exit_code || (error ? EXIT.refused : EXIT.ok);
}
