import type { Step } from "../../../base/schemas/profile.ts";
import { PATHS_PLACEHOLDER } from "../../config-schema.ts";
import { lockCommand, step, WINDOWS, type Project, type Recipe, type WrittenCommands } from "../project.ts";
import { findOnPath } from "../../../base/process/find-program.ts";
import { forTests, listedIn, packagesOf, readPyproject, type Pyproject } from "./pyproject.ts";

const VENV_PYTHON = WINDOWS ? ".venv/Scripts/python.exe" : ".venv/bin/python";
const PYTEST = [VENV_PYTHON, "-m", "pytest"];

const TEST_FILE = /(^|\/)(test_[^/]*|[^/]*_test|conftest)\.py$/;
const REQUIREMENTS =
  /^(requirements([-_/](dev|tests?|base))?|(dev|tests?)[-_]requirements|tests?\/requirements)\.txt$/;

export async function pythonRecipe(project: Project): Promise<Recipe | undefined> {
  const requirements = project.paths.filter((path) => REQUIREMENTS.test(path));
  const manifests = ["pyproject.toml", "setup.py", "setup.cfg"].filter((path) => project.has(path));
  const tests = project.paths.filter((path) => TEST_FILE.test(path));
  // A test file deep in another toolchain's project is not reason enough.
  const isPython =
    requirements.length + manifests.length > 0 || tests.some((path) => /^(tests?\/)?[^/]+$/.test(path));
  if (tests.length === 0 || !isPython) return undefined;

  const pyproject = readPyproject(await project.text("pyproject.toml"));
  const lock = await project.text("uv.lock");
  const hasUv = lock !== "" && findOnPath("uv") !== undefined;
  const withUv = hasUv && /^name = "pytest"\r?$/m.test(lock);
  const files = await Promise.all(requirements.map((file) => project.text(file)));
  const installed = [...files.flatMap((text) => text.split("\n")), ...packagesOf(pyproject, withUv)];
  return {
    toolchain: "pytest",
    preparation: withUv ? uvSteps(pyproject) : pipSteps(project, pyproject, requirements),
    validation: [step(PYTEST, "pytest")],
    cache: {
      outputs: [".venv", "*.egg-info"],
      key_files: ["pyproject.toml", ...(withUv ? ["uv.lock"] : requirements)],
    },
    commands: { ...pythonCommands(installed), ...(hasUv && lockCommand("uv", "lock")) },
    notes:
      lock !== "" && !hasUv
        ? ["uv is not installed, so pip chooses the versions and uv.lock is not used."]
        : [],
  };
}

/** `installed` holds the requirements that preparation installs, each with its version. */
function pythonCommands(installed: readonly string[]): WrittenCommands {
  const has = (name: string): boolean => installed.some((line) => /^[\w-]+/.exec(line)?.[0] === name);
  const test = [...PYTEST, PATHS_PLACEHOLDER];
  const formatter = has("ruff") ? ["ruff", "format"] : has("black") ? ["black"] : undefined;
  return {
    test,
    ...(has("syrupy") && { "update-snapshots": [...test, "--snapshot-update"] }),
    ...(formatter && { format: [VENV_PYTHON, "-m", ...formatter, "."] }),
  };
}

function uvSteps(pyproject: Pyproject): Step[] {
  const extras = forTests(pyproject.project?.["optional-dependencies"]).flatMap((name) => ["--extra", name]);
  const groups = forTests(pyproject["dependency-groups"]).flatMap((name) => ["--group", name]);
  return [step(["uv", "sync", "--locked", ...extras, ...groups], "uv sync")];
}

function pipSteps(project: Project, pyproject: Pyproject, requirements: string[]): Step[] {
  const extras = forTests(pyproject.project?.["optional-dependencies"]);
  // Spelt out, because pip has understood `--group` only since 25.1.
  const grouped = listedIn(pyproject["dependency-groups"]);
  const installable = pyproject.project ?? pyproject["build-system"] ?? project.has("setup.py");
  const wanted = [
    ...new Set(["pytest", ...grouped]),
    ...requirements.flatMap((file) => ["-r", file]),
    ...(installable ? ["-e", extras.length > 0 ? `.[${extras.join()}]` : "."] : []),
  ];
  return [
    step([WINDOWS ? "python" : "python3", "-m", "venv", ".venv"], "venv"),
    step([VENV_PYTHON, "-m", "pip", "install", ...wanted], "pip install"),
  ];
}
