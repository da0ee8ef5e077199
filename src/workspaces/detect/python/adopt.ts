import { posix } from "node:path";
import { essence, PYTHON_TOOL } from "../ci/kinds.ts";
import { inShell, WINDOWS, type Check, type Project } from "../project.ts";
import { listedIn, type Pyproject } from "./pyproject.ts";
import { wantedBy } from "./wrappers.ts";

const VENV_PROGRAMS = WINDOWS ? ".venv/Scripts" : ".venv/bin";
export const VENV_PYTHON = `${VENV_PROGRAMS}/python${WINDOWS ? ".exe" : ""}`;

/** The tools whose package or module has another name. */
const NAMES: Record<string, [string, string]> = {
  "py.test": ["pytest", "pytest"],
  stubtest: ["mypy", "mypy.stubtest"],
  codespell: ["codespell", "codespell_lib"],
  "django-admin": ["django", "django"],
};

/** Installers and reporters, which no check needs. */
const NOT_NEEDED =
  /^(?:pip|wheel|uv|poetry|pipenv|pdm|hatch|tox|nox|pre-commit|build|twine|codecov|coveralls)(?![a-z])/i;

/** CI has no `.venv` among the files, and these tools would check every package in it. */
const WALKS_HIDDEN_FOLDERS = /^(?:flake8|pycodestyle|pyflakes|bandit)$/;
/** All else that they would find at the top level. An option to exclude it would replace the project's own. */
const BESIDE_VENV = "find . -mindepth 1 -maxdepth 1 ! -name .venv ( -type d -o -name *.py )".split(" ");
const TOP = /^\.\/?$/;
const TAKES_VALUE = /^(?:-[cfjx]|--(?:(?:extend-)?(?:exclude|ignore|select)|config|format|jobs|max-[\w-]+))$/;

function walksTopLevel(args: readonly string[]): boolean {
  const paths = args.filter((word, at) => !word.startsWith("-") && !TAKES_VALUE.test(args[at - 1] ?? ""));
  return paths.length === 0 || paths.some((path) => TOP.test(path));
}

/** A command of CI, run from the virtual environment. A tool is run as a module, whose script would hold a fixed path. */
export function inVenv({ argv, text }: Check, top: string): string[] {
  const python = posix.join(top, VENV_PYTHON);
  const [tool = "", ...options] = essence(argv ?? []);
  if (top === "." && !WINDOWS && WALKS_HIDDEN_FOLDERS.test(tool) && walksTopLevel(options)) {
    const others = options.filter((word) => !TOP.test(word));
    return [...BESIDE_VENV, "-exec", python, "-m", tool, ...others, "{}", "+"];
  }
  const [program = "", ...args] = argv ?? [];
  const [name = ""] = essence([program]);
  if (/^python[\d.]*$/.test(name)) return [python, ...args];
  // Pyright takes its packages from the Python on PATH.
  if (PYTHON_TOOL.test(name) && name !== "pyright") return [python, "-m", NAMES[name]?.[1] ?? name, ...args];
  return inShell(`PATH="$PWD/${posix.join(top, VENV_PROGRAMS)}:$PATH"; ${text}`);
}

export interface Wanted {
  packages: string[];
  files: string[];
  extras: string[];
}

/** What the jobs of these checks install, with the tools that they run. */
export function wantedFor(checks: readonly Check[], project: Project, pyproject: Pyproject): Wanted {
  const wanted: Wanted = { packages: [], files: [], extras: [] };
  const groups = pyproject["dependency-groups"];
  const allExtras = Object.keys(pyproject.project?.["optional-dependencies"] ?? {});
  for (const words of checks.flatMap(({ installs }) => installs.map(asPipArguments))) {
    for (const [at, word] of words.entries()) {
      const option = words[at - 1] ?? "";
      const file = (/^(?:-r|--requirement)$/.test(option) ? word : /^-r(.+)/.exec(word)?.[1])?.replace(
        /^\.\//,
        "",
      );
      const isValue =
        /^(?:-[cif]|--(?:constraint|(?:extra-)?index-url|python|upgrade-strategy|(?:no|only)-binary))$/.test(
          option,
        );
      if (file !== undefined) wanted.files.push(...(project.has(file) ? [file] : []));
      else if (option === "--group")
        wanted.packages.push(...listedIn(groups, word === "*" ? Object.keys(groups) : word.split(",")));
      else if (word.startsWith(".["))
        wanted.extras.push(...(word === ".[*]" ? allExtras : word.slice(2, -1).split(",")));
      else if (/^[a-z][^/]*$/i.test(word) && !isValue) wanted.packages.push(word);
    }
  }
  const tools = checks
    .flatMap(({ lines }) => lines.map((line) => line.split(" ")[0] ?? ""))
    .filter((name) => PYTHON_TOOL.test(name));
  const packages = [
    ...wanted.packages.filter((name) => !NOT_NEEDED.test(name)),
    ...tools.map((name) => NAMES[name]?.[0] ?? name),
  ];
  return { ...wanted, packages };
}

function asPipArguments(argv: string[]): string[] {
  const words = essence(argv);
  const line = words.join(" ");
  if (/^(?:pip3?|uv pip) install/.test(line)) return words.slice(words.indexOf("install") + 1);
  return /^(?:uv sync|poetry (?:install|sync))/.test(line)
    ? wantedBy(words.map((word) => (word === "--with" ? "--group" : word)))
    : [];
}
