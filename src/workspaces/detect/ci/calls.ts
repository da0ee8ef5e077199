import { posix } from "node:path";
import { shellCommand } from "../../../base/shell.ts";
import type { Machine } from "../machine.ts";
import { toxScript } from "../python/tox.ts";
import { unwrapped } from "../python/wrappers.ts";
import { within, type Project } from "../project.ts";
import { taskScript } from "./callees.ts";
import { chosenBy } from "./conditions.ts";
import { mapValues, type Job, type JobStep } from "./job.ts";
import { essence, setsUp } from "./kinds.ts";
import { assignmentsIn, statementsOf, type Statement } from "./shell.ts";
import { onLoopback } from "./services.ts";

/** A statement of a job, with the folder and the variables that it has when it is reached. */
export interface Call extends Statement {
  folder: string;
  /** Its own, and those that it inherits. */
  variables: Record<string, string>;
  step: JobStep;
}

/** Variables that only colour output, or place caches and programs, which the sandbox does itself. */
const NOT_PASSED =
  /COLOR|CACHE|OUTPUT_FORMAT|^(?:CI|PATH|HOME|TERM|GOPATH|GO111MODULE|\w+_HOME|GIT_\w+|(?:CIBW|PIP|UV|POETRY|RUSTUP|TOX)_\w+)$/i;
const TOP_LEVEL = /\$\{?(?:GITHUB_WORKSPACE|CI_PROJECT_DIR|TRAVIS_BUILD_DIR)\b\}?/g;
const MAX_DEPTH = 3;
const MAX_CALLS = 300;

/** A job's statements in order. `cd` and `export` are followed, and a task that installs is replaced by its lines. */
export async function callsOf(project: Project, job: Job, machine: Machine): Promise<Call[]> {
  const calls: Call[] = [];
  const lasting: Record<string, string> = {};

  async function add(
    script: string,
    step: JobStep,
    start: Pick<Call, "folder" | "variables">,
    depth: number,
  ): Promise<void> {
    let { folder } = start;
    const variables = mapValues(start.variables, (value) => withInstalledCompilers(value, machine));
    for (const written of statementsOf(script).flatMap(chosenBy)) {
      const top = posix.relative(posix.join("/", folder), "/") || ".";
      const [statement = written] = statementsOf(
        withInstalledCompilers(written.text, machine).replace(TOP_LEVEL, top),
      );
      if (calls.length >= MAX_CALLS) return;
      const [argv = []] = statement.commands;
      const [program, ...args] = argv;
      const isSingle = statement.commands.length <= 1;
      if (isSingle && program === "echo" && /\$\{?GITHUB_ENV/.test(statement.text)) {
        Object.assign(lasting, assignmentsIn([args.join(" ")]));
      } else if (isSingle && (program === undefined || program === "export")) {
        Object.assign(variables, statement.env, assignmentsIn(args));
      } else if (isSingle && (program === "cd" || program === "pushd")) {
        folder = posix.join(folder, args[0] ?? ".").replace(/\/$/, "");
      } else {
        const here = { folder, variables: { ...variables, ...statement.env } };
        const inner =
          statement.isPlain && depth < MAX_DEPTH
            ? await linesInPlaceOf(within(project, folder), argv, machine)
            : undefined;
        if (inner !== undefined) for (const each of inner) await add(each, step, here, depth + 1);
        else
          calls.push({
            ...statement,
            folder,
            variables: onLoopback(passed(here.variables), job.services),
            step,
          });
      }
    }
  }

  for (const step of job.steps) {
    const { text, folder, env, isAction, bringsFiles } = step;
    if (isAction || bringsFiles)
      calls.push({ text, commands: [], env: {}, isPlain: true, folder, variables: {}, step });
    else await add(text, step, { folder, variables: { ...lasting, ...env } }, 0);
  }
  return calls;
}

/** As with every toolchain, the installed version stands in for the one that CI names, such as `gcc-10`. */
function withInstalledCompilers(text: string, machine: Machine): string {
  return text.replace(/(?<=^|=)(gcc|g\+\+|clang(?:\+\+)?)-[\d.]+(?!\S)/g, (named, plain: string) =>
    machine.has(named) ? named : plain,
  );
}

/** A value that only a run could fill in is dropped. */
function passed(variables: Record<string, string>): Record<string, string> {
  const entries = Object.entries(variables);
  return Object.fromEntries(
    entries.filter(([name, value]) => !NOT_PASSED.test(name) && !/[$`\0]/.test(value)),
  );
}

/** Checks have no network. So whatever both installs and checks is taken apart, and its installs go to preparation. */
async function linesInPlaceOf(
  project: Project,
  argv: string[],
  machine: Machine,
): Promise<string[] | undefined> {
  const wrapped = unwrapped(argv);
  if (wrapped) return [wrapped.map(shellCommand).join("\n")];
  const [program, ...args] = essence(argv);
  if (program === "tox" && !setsUp(argv)) return toxScript(project, args, await machine.version("python"));
  const script = argv.includes("-C") ? undefined : await taskScript(project, argv);
  const installs = statementsOf(script ?? "").some(({ commands }) =>
    commands.some((command) =>
      /^(?:pip3? install|uv |poetry |(?:npm|pnpm|yarn) (?:ci|install)|go (?:get|install))/.test(
        essence(command).join(" "),
      ),
    ),
  );
  return installs && script !== undefined ? [script] : undefined;
}
