import { PATHS_PLACEHOLDER } from "../../config-schema.ts";
import { PYTHON_TOOL } from "../ci/kinds.ts";
import type { Machine } from "../machine.ts";
import {
  lockCommand,
  step,
  testCommand,
  type Project,
  type Recipe,
  type WrittenCommands,
} from "../project.ts";
import { inVenv, VENV_PYTHON, wantedFor } from "./adopt.ts";
import { installSteps, nameOf } from "./install.ts";
import { listedIn, poetryPackages, readPyproject } from "./pyproject.ts";

const PYTEST = [VENV_PYTHON, "-m", "pytest"];
const PROGRAMS = new RegExp(
  String.raw`^(?:python[\d.]*|pip3?|uvx?|poetry|tox|nox|unittest|doctest|compileall|${PYTHON_TOOL.source.slice(1, -1)})(?: |$)`,
);

const TEST_FILE = /(^|\/)(test_[^/]*|[^/]*_test|tests|conftest)\.py$/;
const REQUIREMENTS =
  /^(requirements([-_/](dev|tests?|testing|base))?|(dev|tests?)[-_]requirements|tests?\/requirements)\.txt$/;

export async function pythonRecipe(project: Project, machine: Machine): Promise<Recipe | undefined> {
  const requirements = project.paths.filter((path) => REQUIREMENTS.test(path));
  const manifests = ["pyproject.toml", "setup.py", "setup.cfg"].filter((path) => project.has(path));
  const tests = project.paths.filter((path) => TEST_FILE.test(path));
  // A test file deep in another toolchain's project is not reason enough.
  const [from = tests.find((path) => /^(tests?\/)?[^/]+$/.test(path))] = [...manifests, ...requirements];
  if (from === undefined) return undefined;

  const pyproject = readPyproject(await project.text("pyproject.toml"));
  const locker = ["uv", "poetry"].find((name) => project.has(`${name}.lock`));
  const installer = locker !== undefined && machine.has(locker) ? locker : "pip";
  const lock = locker === undefined ? "" : await project.text(`${locker}.lock`);
  const groups = pyproject["dependency-groups"];
  const declared = [
    ...(await Promise.all(requirements.map((file) => project.text(file)))).flatMap((text) =>
      text.split("\n"),
    ),
    ...listedIn(pyproject.project?.["optional-dependencies"]),
    ...listedIn(groups),
    ...poetryPackages(pyproject),
    // uv installs the group `dev` unasked.
    ...(installer === "uv" ? listedIn(groups, ["dev"]) : []),
  ];
  const has = (name: string): boolean => declared.some((line) => nameOf(line) === name);

  // Bare pytest does not load Django's settings.
  const script = has("pytest-django")
    ? undefined
    : project.has("manage.py")
      ? ["manage.py", "test"]
      : project.has("runtests.py")
        ? ["runtests.py"]
        : undefined;
  const runner = script || tests.length === 0 ? [] : ["pytest"];
  const installation = { project, pyproject, installer, lock };
  const files = installer === "pip" ? requirements : [];
  return {
    toolchain: "pytest",
    from,
    programs: PROGRAMS,
    ...installSteps(installation, { packages: runner, files, extras: [] }),
    validation:
      tests.length === 0
        ? []
        : [script ? step([VENV_PYTHON, ...script], script.join(" ")) : step(PYTEST, "pytest")],
    adopt: inVenv,
    prepareFor(checks) {
      const wanted = wantedFor(checks, project, pyproject);
      return installSteps(installation, {
        ...wanted,
        packages: [...runner, ...wanted.packages],
        files: [...files, ...wanted.files],
      });
    },
    cache: {
      outputs: [".venv"],
      key_files: [
        "pyproject.toml",
        ...(installer === "pip"
          ? project.paths.filter((path) => /^(?:[^/]+\/)?[^/]*requirements[^/]*(?:\/[^/]+)?\.txt$/.test(path))
          : [`${installer}.lock`]),
      ],
    },
    commands: { ...pythonCommands(has, script), ...(installer !== "pip" && lockCommand(installer, "lock")) },
    notes:
      locker !== undefined && locker !== installer
        ? [`${locker} is not installed, so pip installs, and versions may differ from ${locker}.lock.`]
        : [],
  };
}

function pythonCommands(has: (name: string) => boolean, script: string[] | undefined): WrittenCommands {
  const test = [...PYTEST, PATHS_PLACEHOLDER];
  const formatter = has("ruff") ? ["ruff", "format"] : has("black") ? ["black"] : undefined;
  return {
    test: script ? [VENV_PYTHON, ...script] : test,
    ...(script?.[0] === "manage.py" && testCommand([VENV_PYTHON, ...script], "./{folder}")),
    ...(has("syrupy") && { "update-snapshots": [...test, "--snapshot-update"] }),
    ...(formatter && { format: [VENV_PYTHON, "-m", ...formatter, "."] }),
  };
}
