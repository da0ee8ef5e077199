import { PatchgateError } from "../base/errors.ts";
import { operationStep, ownerStep } from "../base/next-step.ts";
import { shellCommand } from "../base/shell.ts";
import { clip } from "../base/text.ts";
import { MODE, type TreeView } from "../base/tree.ts";
import type { CommandSpec } from "../base/db/command-spec.ts";
import { hasWholeNetwork } from "../sandbox/settings.ts";
import { type PathRules, unsafePathReason } from "../patch/path-rules.ts";
import { redact } from "../base/secrets/scan.ts";
import { type PathArgument, argvWithPaths, namedCommand } from "../workspaces/commands.ts";
import type { Context } from "../workspaces/context.ts";
import { type Workspace, rulesOf } from "../workspaces/workspace.ts";

const NAMED_TIMEOUT_SECONDS = 24 * 60 * 60;
/** A model can start a server or a watcher by mistake, and that must not hold a run slot for a day. */
const FREE_TIMEOUT_SECONDS = 60 * 60;

export interface ProgramChoice {
  argv?: string[];
  command?: string;
  paths?: string[];
}

type ChosenProgram = Pick<CommandSpec, "step" | "network" | "prepare"> & { title: string };

/** What a request may run on `tree`: one of the owner's commands, or an argv of the caller's own. */
export async function chooseProgram(
  context: Context,
  workspace: Workspace,
  { argv, command, paths = [] }: ProgramChoice,
  tree: TreeView,
): Promise<ChosenProgram> {
  if (command !== undefined && argv === undefined) return namedProgram(workspace, command, paths, tree);
  if (argv !== undefined && command === undefined && paths.length === 0)
    return freeProgram(context, workspace, argv);
  throw new PatchgateError(
    "INVALID_ARGUMENT",
    "Give either argv, or command with its paths.",
    ownersCommands(workspace),
  );
}

async function namedProgram(
  workspace: Workspace,
  name: string,
  paths: string[],
  tree: TreeView,
): Promise<ChosenProgram> {
  const command = namedCommand(workspace, name);
  if (paths.length > 0 && !command.takesPaths) {
    throw new PatchgateError(
      "INVALID_ARGUMENT",
      `The command ${name} takes no paths.`,
      "Run it without them.",
    );
  }
  const rules = rulesOf(workspace);
  const argv = argvWithPaths(command, await Promise.all(paths.map((path) => asArgument(path, tree, rules))));
  const timeout_seconds = workspace.job_timeout_seconds ?? NAMED_TIMEOUT_SECONDS;
  const step = { name: name.slice(0, 100), argv, timeout_seconds };
  return {
    step,
    network: command.network,
    prepare: command.prepare,
    title: [name, ...paths].join(" "),
  };
}

/** Refuses what is not in the tree. A leading `-`, `+` or `@` would be read as an option or a file of options. */
async function asArgument(given: string, tree: TreeView, rules: PathRules): Promise<PathArgument> {
  const path = given.replace(/^(\.\/)+|\/+$/g, "");
  if (path === ".") return { path: given, isFolder: true };
  const entry = !unsafePathReason(path) && !rules.isProtected(path) && (await tree.entry(path));
  if (entry)
    return { path: /^[-+@]/.test(given) ? `./${given}` : given, isFolder: entry.mode === MODE.folder };
  throw new PatchgateError(
    "INVALID_ARGUMENT",
    `${JSON.stringify(clip(given, 200))} is no file or folder of the tree that the command would run on.`,
    "Give paths from the repository's root, and no options. A new file is only in the proposal that adds it.",
  );
}

async function freeProgram({ call }: Context, workspace: Workspace, argv: string[]): Promise<ChosenProgram> {
  if (workspace.free_commands === false && call.person === undefined) {
    throw new PatchgateError(
      "UNSUPPORTED_ACTION",
      `In ${workspace.id}, only the owner's named commands may run.`,
      [
        ownersCommands(workspace),
        ownerStep("patchgate init --free-commands", "allow any program in the sandbox"),
      ],
    );
  }
  refuseShellOperators(argv);
  const timeout_seconds = workspace.job_timeout_seconds ?? FREE_TIMEOUT_SECONDS;
  const step = { name: clip(argv[0] ?? "", 98), argv, timeout_seconds };
  return {
    step,
    network: hasWholeNetwork(workspace),
    prepare: true,
    title: await redact(shellCommand(argv)),
  };
}

const OPERATOR = /^(&&?|\|\|?|;|[12&]?>>?|<|2>&1|[12&]?>\/dev\/null)$/;

/** No shell reads `argv`, so the first program would take `&&` for an argument, and the second would never run. */
function refuseShellOperators(argv: readonly string[]): void {
  const isOperator = (word: string): boolean =>
    OPERATOR.test(word) && !(word === ";" && argv.some((other) => /^-(exec|ok)(dir)?$/.test(other)));
  const operator = argv.find(isOperator);
  if (operator === undefined) return;
  const script = argv.map((word) => (isOperator(word) ? word : shellCommand([word]))).join(" ");
  throw new PatchgateError(
    "INVALID_ARGUMENT",
    `argv has the shell operator ${operator}, but no shell reads it. If it is meant as an argument, quote it in a script.`,
    operationStep("run_command", { argv: ["sh", "-c", script] }, "run it in a shell"),
  );
}

function ownersCommands({ commands = {} }: Workspace): string {
  const names = Object.keys(commands);
  return names.length > 0
    ? `The owner's commands are ${names.join(", ")}.`
    : "The owner has named no commands.";
}
