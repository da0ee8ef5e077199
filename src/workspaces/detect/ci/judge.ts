import { posix } from "node:path";
import type { Machine } from "../machine.ts";
import { declaredDependencies, NEVER_ENDS, readManifest } from "../node/manifest.ts";
import { within, type Project } from "../project.ts";
import { scriptFile, withCallees } from "./callees.ts";
import type { Call } from "./calls.ts";
import { DEPLOYS } from "./job.ts";
import {
  CHANGES_FILES,
  COMPARES_FILES,
  essence,
  isChecker,
  isUtility,
  obstacleTo,
  REWRITES,
  RUNS_TESTS,
  setsUp,
} from "./kinds.ts";
import { platformObstacle } from "./platforms.ts";
import { variablesIn } from "./shell.ts";

export interface Judgement {
  /** `support` makes files for the checks after it. `comparison` fails if files have changed. */
  role: "setup" | "support" | "check" | "comparison" | "edit";
  /** Its commands and all that they call, as text. */
  lines: string[];
  runsTests: boolean;
  rewrites: boolean;
  /** It runs a program that the job must have built. */
  needsBuild: boolean;
  obstacle?: string;
}

const ALWAYS_SET = ["HOME", "PWD", "PATH", "TMPDIR", "CI"];
const NAMES_CHECK = /test|spec|check|lint|verif|valid|build|all|\bci\b/i;
/** To these, `test` is the name of a folder, a target or a feature. */
const ONLY_READS_TESTS =
  /^(?:cmake|ruff|flake8|isort|black|mypy|pyright|pylint|eslint|prettier|biome|ox(?:lint|fmt)|standard|xo|tsc|rubocop|cd|rm|cp|mkdir|echo)\b|^test |^(?:cargo (?:build|check|clippy|fmt|doc|run(?!.* tests?(?: |$)))|go (?:build|vet)|gofmt)\b/;
const BROWSER = /\b(?:playwright|pw-test|cypress|wdio)\b/;
const CARGO_OWN = /^(?:build|b|check|c|test|t|run|r|doc|rustc|rustdoc|clean|tree|metadata|bench)$/;
/** A script's first line, if it names an interpreter that is no toolchain and that many machines lack. */
const OTHER_SHELL = /^#!.*\b(zsh|ksh|fish|nu|pwsh|bats|expect|perl)\b/;
/** Programs whose package has another name. */
const PACKAGES: Record<string, string> = { tsc: "typescript", attw: "arethetypeswrong" };

/** What a statement of CI is for, and why it cannot be a step, if it cannot. */
export async function judge(root: Project, call: Call, machine: Machine): Promise<Judgement> {
  const project = within(root, call.folder);
  const own = call.commands.filter((argv) => !isUtility(argv));
  const all = await withCallees(project, own);
  const lines = all.map((argv) => essence(argv).join(" "));
  const role = roleOf(project, call, own);
  const obstacle =
    role === "setup" || role === "edit"
      ? undefined
      : (call.step.obstacle ?? (await obstacleIn(project, call, all, machine)));
  return {
    role,
    needsBuild: own.some((argv) => isBuiltTest(project, argv)),
    lines,
    runsTests:
      own.some((argv) => isBuiltTest(project, argv)) ||
      lines.some((line) => RUNS_TESTS.test(line) && !ONLY_READS_TESTS.test(line)),
    rewrites: lines.some((line) => REWRITES.test(line)),
    obstacle,
  };
}

function isBuiltTest(project: Project, [program = ""]: readonly string[]): boolean {
  return /^\.\/.*test/.test(program) && !project.has(posix.normalize(program));
}

function roleOf(project: Project, call: Call, own: string[][]): Judgement["role"] {
  if (call.step.isAction) return "check";
  if (/\$\{?GITHUB_(?:OUTPUT|ENV|PATH|STEP_SUMMARY)/.test(call.text) && call.text.startsWith("echo"))
    return "setup";
  const lines = own.map((argv) => argv.join(" "));
  if (lines.length > 0 && lines.every((line) => COMPARES_FILES.test(line))) return "comparison";
  const [program, source = "", target = ""] = own[0] ?? [];
  const copiesTemplate =
    program === "cp" && project.has(source) && !project.has(target) && !target.includes("node_modules");
  if (own.length === 1 && (program === "mkdir" || program === "touch" || copiesTemplate)) return "support";
  if (program === "cmake" && source === "-E" && target === "make_directory") return "support";
  // A script whose name does not tell of a check makes what the checks need, or else a package.
  const script =
    scriptFile(project, own[0] ?? []) ??
    (/^(?:node|python[\d.]*)$/.test(program ?? "") && project.has(posix.normalize(source))
      ? source
      : undefined);
  if (script !== undefined && !NAMES_CHECK.test(call.text)) return "support";
  // An inline program beside an install only works out its arguments.
  const isHelper = ([, option = ""]: string[]): boolean => /^-(?:[cep]|pe)$/.test(option) && own.some(setsUp);
  if (own.some((argv) => isChecker(argv) && !setsUp(argv) && !isHelper(argv))) return "check";
  if (own.length === 0 || own.some(setsUp) || /codecov|coveralls/.test(call.text)) return "setup";
  const isTracked = (word: string): boolean =>
    project.has(word) || within(project, posix.normalize(word).replace(/\/$/, "")).paths.length > 0;
  const removesOutput = (argv: string[]): boolean => argv[0] === "rm" && !argv.slice(1).some(isTracked);
  if (own.some(removesOutput)) return "setup";
  return lines.some((line) => CHANGES_FILES.test(line)) ? "edit" : "check";
}

async function obstacleIn(
  project: Project,
  call: Call,
  all: string[][],
  machine: Machine,
): Promise<string | undefined> {
  const obstacles = all.map(obstacleTo);
  if (obstacles.includes(DEPLOYS)) return DEPLOYS;
  // A script may hold a download or a benchmark on a branch that it does not take, so only its own name counts then.
  const own = call.commands.filter((argv) => !isUtility(argv) && !COMPARES_FILES.test(argv.join(" ")));
  const isTest = /^(?:npm|pnpm|yarn|bun) (?:run )?t(?:est)?\b(?!:)/.test(call.text);
  const found = (isTest ? own.map(obstacleTo) : obstacles).find((obstacle) => obstacle !== undefined);
  if (found !== undefined) return found;
  if (call.text.includes("\0")) return "it holds a NUL character";
  if (call.text.includes("${{")) return "it uses a value that only CI has";
  const unset = variablesIn(call).find((name) => !(name in call.variables) && !ALWAYS_SET.includes(name));
  if (unset !== undefined) return `it uses $${unset}, which only CI sets`;
  if (project.paths.length === 0 && call.folder.startsWith("..")) return "it runs outside the repository";
  const lines = all.map((argv) => essence(argv).join(" "));
  if (/(?<![&>])&\s*$/.test(call.text) || lines.some((line) => NEVER_ENDS.test(line)))
    return "it does not end by itself";
  if (!isTest && lines.some((line) => BROWSER.test(line))) return "it needs a browser";
  if (lines.some((line) => /^(?:sudo|apt-get|pip3? install|go install|cargo install)\b/.test(line)))
    return "it installs programs";
  const compiler = /(?:\b(?:CC|CXX)|CMAKE_(?:C|CXX)_COMPILER)=([\w+./-]+)/g;
  const settings = [call.text, ...Object.entries(call.variables).map((pair) => pair.join("="))].join(" ");
  const lacking = [...settings.matchAll(compiler)].find(([, name = ""]) => !machine.has(name));
  if (lacking) return `${lacking[1]} is not installed`;
  const foreign = await platformObstacle(call, lines, machine);
  if (foreign !== undefined) return foreign;
  const unknown = own.find(
    (argv) =>
      !isBuiltTest(project, argv) &&
      !isChecker(argv) &&
      !setsUp(argv) &&
      scriptFile(project, argv) === undefined &&
      !/^(?:mkdir|touch|cp)$/.test(argv[0] ?? ""),
  );
  if (unknown) return `${essence(unknown)[0]} is not known as a check`;
  for (const argv of all) {
    const missing = await missingProgram(project, argv, machine, own.includes(argv));
    if (missing !== undefined) return `${missing} is not installed`;
  }
  return call.isPlain || machine.has("bash") ? undefined : "bash is not installed";
}

async function missingProgram(
  project: Project,
  argv: string[],
  machine: Machine,
  isOwn: boolean,
): Promise<string | undefined> {
  const [program = "", ...args] = essence(argv);
  const first = args.find((word) => !/^[-+]/.test(word)) ?? "";
  if (/^(?:npx|bunx)$/.test(program) && isOwn) {
    const declared = Object.keys(declaredDependencies(await readManifest(project, "package.json")));
    return declared.some((name) => name.includes(PACKAGES[first] ?? first)) ? undefined : first;
  }
  if (program === "cargo" && !CARGO_OWN.test(first))
    return machine.has(`cargo-${first}`) ? undefined : `cargo-${first}`;
  if (program.includes("/") && scriptFile(project, argv) !== undefined) {
    const shell = OTHER_SHELL.exec(await project.text(posix.normalize(program)))?.[1];
    if (shell !== undefined && !machine.has(shell)) return shell;
  }
  // Its package would download a Node of its own.
  if (program === "pyright" && !machine.has("node")) return "node";
  // Preparation installs Python's tools. Without the toolchain itself there must be no verdict, and not a weaker one.
  const isExtra =
    /^(?:deno|gofumpt|goimports|golangci-lint|staticcheck|gotestsum|meson|ninja|just|task|shellcheck|shfmt|clang-format|actionlint|psql|createdb|php|composer|dotnet|mix|swift|zig)$/.test(
      program,
    ) ||
    (program === "bun" && !project.paths.some((path) => posix.basename(path).startsWith("bun.lock")));
  return isExtra && !machine.has(program) ? program : undefined;
}
