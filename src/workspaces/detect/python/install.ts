import type { Step } from "../../../base/schemas/profile.ts";
import { step, WINDOWS, type Preparation, type Project } from "../project.ts";
import { VENV_PYTHON, type Wanted } from "./adopt.ts";
import { forTests, listedIn, poetryPackages, type Pyproject } from "./pyproject.ts";

const PIP = [VENV_PYTHON, "-m", "pip", "install"];
const VENV = step([WINDOWS ? "python" : "python3", "-m", "venv", ".venv"], "venv");

export interface Installation {
  project: Project;
  pyproject: Pyproject;
  installer: string;
  /** The text of the lock file, whoever installs. */
  lock: string;
}

export function nameOf(requirement: string): string {
  return /^[\w.-]*/.exec(requirement)?.[0].toLowerCase().replace(/[_.]/g, "-") ?? "";
}

function option(name: string, values: readonly string[]): string[] {
  return [...new Set(values)].flatMap((value) => [name, value]);
}

/** The dependencies first, which can be cached, and then the project itself. */
export function installSteps(
  { project, pyproject, installer, lock }: Installation,
  wanted: Wanted,
): Preparation {
  const optional = pyproject.project?.["optional-dependencies"];
  const extras = [...new Set([...forTests(optional), ...wanted.extras])];
  const install = (program: string[], packages: string[]): Step[] => {
    const words = [...new Set(packages), ...option("-r", wanted.files)];
    return words.length > 0 ? [step([...program, ...words], "pip install")] : [];
  };
  const lockedAs = (name: string): string[] =>
    [...lock.matchAll(/^name = "(.*)"\r?\nversion = "(.*)"/gm)].flatMap(([, one, version = ""]) =>
      one === name ? version : [],
    );
  // The locked version of a linter or a type checker decides what it finds.
  const pinned = (requirement: string): string => {
    const [version, ...others] = /^[\w.-]+$/.test(requirement) ? lockedAs(nameOf(requirement)) : [];
    return version === undefined || others.length > 0 ? requirement : `${requirement}==${version}`;
  };

  if (installer === "poetry") {
    // Poetry uses the project's `.venv` if there is one.
    const poetry = ["poetry", "install", "--no-interaction", ...option("--extras", extras)];
    return {
      preparation: [
        VENV,
        step([...poetry, "--no-root"], "poetry install"),
        ...install(PIP, wanted.packages.map(pinned)),
      ],
      fromSource: [step(poetry, "install the project")],
    };
  }
  const groups = pyproject["dependency-groups"];
  if (installer === "uv") {
    const sync = [
      "uv",
      "sync",
      "--locked",
      ...option("--extra", extras),
      ...option("--group", forTests(groups)),
    ];
    return {
      preparation: [
        step([...sync, "--no-install-workspace"], "uv sync"),
        ...install(["uv", "pip", "install"], wanted.packages.map(pinned)),
      ],
      fromSource: [step([...sync, "--inexact"], "install the project")],
    };
  }
  // Groups are spelt out, because pip has understood `--group` only since 25.1.
  const own = nameOf(pyproject.project?.name ?? "");
  const declared = [
    ...(pyproject.project?.dependencies ?? []),
    ...listedIn(optional, extras),
    ...listedIn(groups),
    ...poetryPackages(pyproject),
  ];
  const isPackage = pyproject.project !== undefined || pyproject["build-system"] || project.has("setup.py");
  const itself = step([...PIP, "-e", extras.length > 0 ? `.[${extras.join()}]` : "."], "install the project");
  return {
    preparation: [
      VENV,
      ...install(PIP, [...wanted.packages, ...declared].filter((each) => nameOf(each) !== own).map(pinned)),
    ],
    fromSource: isPackage && pyproject.tool.poetry?.["package-mode"] !== false ? [itself] : [],
  };
}
