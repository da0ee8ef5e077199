import { posix } from "node:path";
import { PATHS_PLACEHOLDER } from "../../config-schema.ts";
import type { Project, WrittenCommands } from "../project.ts";
import { commandsOf, type PackageManifest } from "./manifest.ts";

/** Variables and wrappers, then a runner that takes test files as its arguments. */
const RUNNER_CALL =
  /^(?<prefix>(?:(?:cross-env|\w+=[\w./:=-]*) )*)(?:(?:npx|nyc|c8)(?: --\S+)* )?(?<call>(?:vitest|jest|mocha|ava|tape?|jasmine|borp|bun test|playwright test|(?:node|tsx)(?= (?:\S+ )*--test\b))(?: .*)?)$/;
const NEEDS_SHELL = /[$`|;<>&\\]/;
const WORD = /(?:"[^"]*"|'[^']*'|[^\s"'])+/g;
/** Options whose value may look like the place of the tests. */
const TAKES_PATH =
  /^(?:-[cr]|--(?:require|import|loader|file|config|root|rootDir|dir|projects?|exclude|ignore|reporter|grep))$/;
const BUILDS = /\b(?:build|compile|tsc(?! .*--noEmit))\b/;
const WATCHES = /^(?:--(?:watch(?:All)?|ui)|-w|watch|dev)$/;
const UPDATES_SNAPSHOTS = ["vitest", "jest", "ava"];

/**
 * The runner of the `test` script, with its options, for the caller's paths. Paths that were only appended to
 * `mocha test/` would run with all the others. The script itself is used if it builds first or is not
 * understood, and then takes paths only if they would reach a runner.
 */
export function testCommands(
  project: Project,
  { scripts }: PackageManifest,
  runScript: string[],
  installed: (program: string) => string[],
): WrittenCommands {
  const commands = commandsOf(scripts, "test");
  const calls = commands.filter((command) => RUNNER_CALL.test(command));
  const [command = ""] = calls;
  const { prefix = "", call } = RUNNER_CALL.exec(command)?.groups ?? {};
  const buildsFirst = commands.slice(0, commands.indexOf(command)).some((other) => BUILDS.test(other));
  if (call === undefined || calls.length > 1 || buildsFirst || NEEDS_SHELL.test(command)) {
    const endsInRunner =
      calls.length === 1 &&
      scripts["test"]?.split("&&").at(-1)?.trim() === command &&
      !/[|;<>&]/.test(command);
    return {
      test: endsInRunner
        ? [...runScript, ...(runScript[0] === "npm" ? ["--"] : []), PATHS_PLACEHOLDER]
        : runScript,
    };
  }

  const [runner = "", ...words] = (call.match(WORD) ?? []).map((word) =>
    word.replace(/(["'])(.*?)\1/g, "$2"),
  );
  const options = words.filter(
    (word, index) =>
      !WATCHES.test(word) &&
      (!namesTests(project, word) ||
        TAKES_PATH.test(words[index - 1] ?? "") ||
        (["playwright", "bun"].includes(runner) && index === 0)),
  );
  const variables = prefix.split(" ").filter((word) => word.includes("="));
  const setter = prefix.startsWith("cross-env") ? installed("cross-env") : ["env"];
  const test = [
    ...(variables.length > 0 ? [...setter, ...variables] : []),
    ...(["node", "bun"].includes(runner) ? [runner] : installed(runner)),
    ...options,
    PATHS_PLACEHOLDER,
  ];
  return { test, ...(UPDATES_SNAPSHOTS.includes(runner) && { "update-snapshots": [...test, "-u"] }) };
}

/** A glob, or a file or folder of the project. */
function namesTests(project: Project, word: string): boolean {
  if (word.startsWith("-")) return false;
  const path = posix.normalize(word).replace(/\/$/, "");
  return word.includes("*") || project.paths.some((other) => other === path || other.startsWith(`${path}/`));
}

/** The `test` script's one command without its watch option, if it is a runner's. */
export function withoutWatching(
  { scripts }: PackageManifest,
  installed: (program: string) => string[],
): string[] | undefined {
  const script = scripts["test"] ?? "";
  if (NEEDS_SHELL.test(script)) return undefined;
  const [runner = "", ...words] = (script.match(WORD) ?? []).map((word) =>
    word.replace(/(["'])(.*?)\1/g, "$2"),
  );
  const once = { karma: ["--single-run"], ng: ["--watch=false"], "react-scripts": [] }[runner];
  if (!once && !RUNNER_CALL.test(script)) return undefined;
  const program = ["node", "bun"].includes(runner)
    ? [runner]
    : runner.includes("=")
      ? undefined
      : installed(runner);
  return program && [...program, ...words.filter((word) => !WATCHES.test(word)), ...(once ?? [])];
}
