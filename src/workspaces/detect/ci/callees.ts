import { posix } from "node:path";
import { readMakefile } from "../make.ts";
import { commandsOf, readManifest } from "../node/manifest.ts";
import { within, type Project } from "../project.ts";
import { readJustfile, readTaskfile, scriptOfTargets } from "../task-runners.ts";
import { statementsOf } from "./shell.ts";

const MAX_CALLEES = 500;
const RUNNERS = new Map([
  ["make", readMakefile],
  ["just", readJustfile],
  ["task", readTaskfile],
]);

/** The file of the repository that a command runs as a script, if it does. */
export function scriptFile(project: Project, [program = "", ...args]: readonly string[]): string | undefined {
  const file = /^(?:ba)?sh$/.test(program)
    ? args.find((word) => !word.startsWith("-"))
    : program.includes("/")
      ? program
      : undefined;
  const path = posix.normalize(file ?? ".");
  return project.has(path) && !/^(?:mvnw|gradlew)$/.test(path) ? path : undefined;
}

/** The shell script that a task runner would run for this command. */
export async function taskScript(
  project: Project,
  [program = "", ...args]: readonly string[],
): Promise<string | undefined> {
  const at = args.indexOf("-C");
  const tasks = await RUNNERS.get(program)?.(
    at < 0 ? project : within(project, posix.normalize(args[at + 1] ?? ".")),
  );
  return (
    tasks &&
    scriptOfTargets(
      tasks,
      args.filter((word, index) => !/^-|=|^\d+$/.test(word) && (at < 0 || index !== at + 1)),
    )
  );
}

/** The commands, and all that they call through the project's package scripts, tasks and shell scripts. */
export async function withCallees(project: Project, commands: readonly string[][]): Promise<string[][]> {
  const all = new Map(commands.map((argv) => [argv.join(" "), argv]));
  // The loop reaches the entries that it adds.
  for (const argv of all.values()) {
    for (const called of statementsOf(await scriptBehind(project, argv)).flatMap((each) => each.commands))
      if (all.size < MAX_CALLEES) all.set(called.join(" "), called);
  }
  return [...all.values()];
}

async function scriptBehind(project: Project, argv: readonly string[]): Promise<string> {
  const [program = "", ...args] = argv;
  if (/^(?:npm|pnpm|yarn|bun)$/.test(program)) {
    const name = args.find((word) => !/^(?:-|run(?:-script)?$)/.test(word)) ?? "";
    return commandsOf(
      (await readManifest(project, "package.json")).scripts,
      name === "t" ? "test" : name,
    ).join("\n");
  }
  if (/^(?:ba)?sh$/.test(program) && args[0] === "-c") return args[1] ?? "";
  const file = scriptFile(project, argv);
  if (file === undefined) return (await taskScript(project, argv)) ?? "";
  const text = await project.text(file);
  return /^#!(?!.*sh\b)/.test(text) ? "" : text;
}
