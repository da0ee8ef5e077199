import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { PatchgateError } from "../../base/errors.ts";
import { findProgram } from "./catalog.ts";
import type { Executor } from "../../workspaces/executor-settings.ts";

/** Half of the 8,191 characters that cmd.exe takes, since escaping can double a text. */
const MAX_BATCH_CHARS = 4000;

/** How the launchers that npm, pnpm and Yarn write on Windows name their script. */
const NODE_SCRIPT = /"%(?:~dp0|dp0%)\\([^"]+\.[cm]?js)"\s+%\*/i;

/**
 * cmd.exe ends a command at its first line break, so a `.cmd` file would get only the first line of a prompt.
 * A package manager's launcher is therefore replaced by the script that it starts, and any other is refused.
 */
export function withoutBatchFile(executor: Executor, argv: string[]): string[] {
  const [program = "", ...args] = argv;
  const line = argv.join(" ");
  if (!/\.(cmd|bat)$/i.test(program) || (line.length <= MAX_BATCH_CHARS && !/[\r\n]/.test(line))) return argv;
  const script = NODE_SCRIPT.exec(readFileSync(program, "utf8"))?.[1];
  if (script === undefined) {
    throw new PatchgateError(
      "EXECUTOR_UNAVAILABLE",
      `The executor ${executor.name} starts ${program}, and a batch file cannot take a prompt as an argument.`,
      "In its `argv`, name the program that the batch file starts, or leave out {prompt} if it reads stdin.",
      { executor: executor.name, reason: "batch_file" },
    );
  }
  const node = findProgram({ ...executor, argv: ["node"] }) ?? process.execPath;
  return [node, join(dirname(program), ...script.split("\\")), ...args];
}
