import type { Profile, Step } from "../../base/schemas/profile.ts";
import { PATHS_PLACEHOLDER, type PolicyEntry } from "../config-schema.ts";

/** The files of HEAD. Validation starts from a commit, so a file that is only on disk must not count. */
export interface Project {
  paths: readonly string[];
  has(path: string): boolean;
  /** Empty for a file that is not there. */
  text(path: string): Promise<string>;
}

/** A folder of the project, as a project of its own. */
export function within(project: Project, folder: string): Project {
  if (folder === ".") return project;
  const prefix = `${folder}/`;
  let paths: string[] | undefined;
  return {
    get paths() {
      return (paths ??= project.paths.flatMap((path) =>
        path.startsWith(prefix) ? path.slice(prefix.length) : [],
      ));
    },
    has: (path) => project.has(prefix + path),
    text: (path) => project.text(prefix + path),
  };
}

export type WrittenCommands = NonNullable<PolicyEntry["commands"]>;

/** A check of the project's CI that can run here. */
export interface Check {
  /** The file and the job. */
  from: string;
  text: string;
  /** Undefined for one that needs a shell. */
  argv?: string[];
  folder: string;
  variables: Record<string, string>;
  /** Its commands and all that they call. */
  lines: string[];
  runsTests: boolean;
  /** The commands with which its job had installed packages by then. */
  installs: string[][];
}

export interface Preparation {
  /** Steps that need only manifests. They come first, so they can be cached. */
  preparation: Step[];
  /** Steps that need the source. */
  fromSource?: Step[];
}

/** How one toolchain's part of a project is installed, and how it is tested where CI does not say. */
export interface Recipe extends Preparation {
  toolchain: string;
  /** The file that shows the toolchain. */
  from: string;
  /** The commands that use it. */
  programs: RegExp;
  /** Its preparation does not serve a manifest in a folder below. */
  isFlat?: boolean;
  validation: Step[];
  /** `validation` has checks, but no tests. */
  lacksTests?: boolean;
  /** The argv for a check of CI, if not its own. `top` leads from the check's folder to the recipe's. */
  adopt?(check: Check, top: string): string[] | undefined;
  /** The preparation with which these checks need no network. */
  prepareFor?(checks: readonly Check[]): Preparation;
  /** Whether `validation` does what this check of CI does. */
  replaces?(check: Check): boolean;
  cache?: Profile["cache"];
  commands: WrittenCommands;
  /** What the owner should know before trusting the profile. */
  notes?: string[];
}

export const WINDOWS = process.platform === "win32";

/** Unless it is given one, a step is named by its words without the options: `npm ci`, `cargo test`. */
export function step(argv: string[], name = argv.filter((word) => !/^-|^\.\/\./.test(word)).join(" ")): Step {
  return { name, argv };
}

/** As CI runs a script. */
export function inShell(script: string): string[] {
  return ["bash", "-eo", "pipefail", "-c", script];
}

/** For a runner that chooses tests by something other than their paths. */
export function testCommand(argv: string[], paths_as: string): WrittenCommands {
  return { test: { argv: [...argv, PATHS_PLACEHOLDER], paths_as } };
}

/** It skips preparation, whose frozen install would refuse the very manifest that it is run for. */
export function lockCommand(...argv: string[]): WrittenCommands {
  return { lock: { argv, network: true, prepare: false } };
}
