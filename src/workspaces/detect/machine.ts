import { existsSync, readdirSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, delimiter, dirname, join } from "node:path";
import { findOnPath } from "../../base/process/find-program.ts";
import { outputOf } from "../../base/process/output.ts";

/** What is installed where steps will run. */
export interface Machine {
  has(program: string): boolean;
  /** The program as a step must name it: by its name if it is on PATH, and otherwise by its path. */
  locate(program: string): string | undefined;
  version(tool: Tool): Promise<string | undefined>;
  /** The platforms that rustc can compile for, with this machine's own first. */
  rustTargets(): Promise<string[]>;
}

/** For each program that was looked for, its file and that file's time, or null if there was none. */
export type Sightings = Record<string, [file: string, changed: number] | null>;

const VERSION_CALLS = {
  node: ["node", "--version"],
  python: [process.platform === "win32" ? "python" : "python3", "--version"],
  go: ["go", "version"],
  rust: ["rustc", "--version"],
  java: ["java", "--version"],
  ruby: ["ruby", "--version"],
} as const;

export type Tool = keyof typeof VERSION_CALLS;
export const TOOLS = Object.keys(VERSION_CALLS) as Tool[];

/** Debian keeps PostgreSQL's server off PATH, in a folder for each version. */
const POSTGRES_VERSIONS = "/usr/lib/postgresql";

export function thisMachine(sightings: Sightings = {}): Machine {
  const versions = new Map<Tool, Promise<string | undefined>>();
  function find(program: string): string | undefined {
    const file = fileOf(program);
    sightings[program] = file === undefined ? null : [file, changeTime(file)];
    return file;
  }
  let rustTargets: Promise<string[]> | undefined;
  async function ask(name: string, ...args: string[]): Promise<string> {
    const file = find(name);
    if (file === undefined) return "";
    // Outside the repository, whose version files could make a version manager download or run something.
    const output = await outputOf(file, args, { cwd: tmpdir(), timeout: 10_000 }).catch(() => "");
    return output.toString().trim();
  }
  async function versionOf(tool: Tool): Promise<string | undefined> {
    const [name, ...args] = VERSION_CALLS[tool];
    return /\d+(?:\.\d+)*/.exec(await ask(name, ...args))?.[0];
  }
  async function listRustTargets(): Promise<string[]> {
    const libraries = await ask("rustc", "--print", "target-libdir");
    if (changeTime(libraries) === 0) return [];
    // Each target has a folder beside this machine's own, so one that is added changes their parent's time.
    const [own, parent] = [basename(dirname(libraries)), dirname(dirname(libraries))];
    sightings["rustlib"] = [parent, changeTime(parent)];
    return [own, ...readdirSync(parent).filter((name) => existsSync(join(parent, name, "lib")))];
  }
  return {
    has: (program) => find(program) !== undefined,
    locate: (program) => find(program) && (findOnPath(program) ? program : fileOf(program)),
    version(tool) {
      const version = versions.get(tool) ?? versionOf(tool);
      versions.set(tool, version);
      return version;
    },
    rustTargets: () => (rustTargets ??= listRustTargets()),
  };
}

/** An image is not started to be asked. It is taken to hold the project's tools, and no database. */
export const IMAGE: Machine = {
  has: () => true,
  locate: () => undefined,
  version: () => Promise.resolve(undefined),
  rustTargets: () => Promise.resolve([]),
};

/**
 * Whether a program has been installed, replaced or removed since. One that is only missing from this process's PATH
 * does not count, so a terminal and a server agree on the profile.
 */
export function hasChanged(sightings: Sightings): boolean {
  return Object.entries(sightings).some(([program, seen]) =>
    seen === null ? fileOf(program) !== undefined : changeTime(seen[0]) !== seen[1],
  );
}

function changeTime(file: string): number {
  return statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;
}

function fileOf(program: string): string | undefined {
  const found = findOnPath(program);
  if (found !== undefined || !["postgres", "initdb"].includes(program)) return found;
  if (changeTime(POSTGRES_VERSIONS) === 0) return undefined;
  const newestFirst = readdirSync(POSTGRES_VERSIONS).toSorted((a, b) => Number(b) - Number(a));
  return findOnPath(program, newestFirst.map((name) => join(POSTGRES_VERSIONS, name, "bin")).join(delimiter));
}
