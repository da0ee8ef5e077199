import { posix } from "node:path";
import ignore from "ignore";
import { PatchgateError } from "../base/errors.ts";
import { likelyName } from "../base/issues.ts";
import { hasWholeNetwork } from "../sandbox/settings.ts";
import { PATHS_PLACEHOLDER, type PathRoute } from "./config-schema.ts";
import { placed } from "./placed.ts";
import type { Workspace } from "./workspace.ts";

/** One of the owner's commands, whichever way it was written, with its defaults filled in. */
interface NamedCommand {
  name: string;
  /** May hold the element `{paths}`, which `argvWithPaths` replaces. */
  argv: string[];
  takesPaths: boolean;
  /** How each path is written, if not as itself. */
  pathsAs?: string;
  routes: PathRoute[];
  network: boolean;
  /** Whether the profile's preparation runs first. */
  prepare: boolean;
}

export function namedCommand(workspace: Workspace, name: string): NamedCommand {
  const { commands = {} } = workspace;
  const written = Object.hasOwn(commands, name) ? commands[name] : undefined;
  if (written === undefined) throw unknownCommand(workspace, name);
  const {
    argv,
    paths_as,
    by_path = [],
    network,
    prepare,
  } = Array.isArray(written) ? { argv: written } : written;
  return {
    name,
    argv,
    takesPaths: argv.includes(PATHS_PLACEHOLDER) || by_path.length > 0,
    pathsAs: paths_as,
    routes: by_path,
    network: network ?? hasWholeNetwork(workspace),
    prepare: prepare ?? true,
  };
}

/** A file or folder of the tree, written so that no program takes it for an option. */
export interface PathArgument {
  path: string;
  isFolder: boolean;
}

/** Runs at least the tests in these paths, or refuses: a program that ran others could exit with 0 for the wrong reason. */
export function argvWithPaths(command: NamedCommand, paths: readonly PathArgument[]): string[] {
  const routes = new Set(paths.map((path) => command.routes.find((route) => takes(route, path))));
  const [route] = routes;
  const refuse = (why: string, hint: string): never => {
    throw new PatchgateError("INVALID_ARGUMENT", `The command ${command.name} ${why}.`, hint);
  };
  if (routes.size > 1)
    refuse(
      "runs different programs for these paths",
      "Run it once for each package, and for each kind of test.",
    );
  if (!route) {
    if (paths.length > 0 && !command.argv.includes(PATHS_PLACEHOLDER))
      refuse("cannot choose these paths", "Run it without them.");
    return withPaths(command.argv, command.pathsAs, paths);
  }
  if (process.platform === "win32" && paths.some(({ path }) => /[&|<>^%"]/.test(path)))
    refuse("cannot pass such a name through cmd", "Name its folder.");
  const inFolder = paths.map(({ path, isFolder }) => ({
    path: (posix.relative(route.folder, path) || ".").replace(/^[-+@]/, "./$&"),
    isFolder,
  }));
  return placed(withPaths(route.argv, route.paths_as, inFolder), route.folder);
}

function takes({ folder, match }: PathRoute, { path }: PathArgument): boolean {
  const inner = posix.relative(folder, path);
  if (inner === ".." || inner.startsWith("../")) return false;
  return match === undefined || (inner !== "" && ignore().add(match).ignores(inner));
}

function withPaths(argv: string[], pathsAs: string | undefined, paths: readonly PathArgument[]): string[] {
  const words = pathsAs === undefined ? paths.map(({ path }) => path) : fillIn(pathsAs, paths);
  return argv.flatMap((word) => (word === PATHS_PLACEHOLDER ? words : word));
}

/** One argument for each path, without repeats. With no path, the folder is the top level, and a name gives none. */
function fillIn(template: string, paths: readonly PathArgument[]): string[] {
  const nameOf = ({ path }: PathArgument): string => posix.parse(path).name;
  const names = [...new Set(paths.map(nameOf))].join();
  const meant = paths.length === 0 && !template.includes("{name") ? [{ path: ".", isFolder: true }] : paths;
  const words = meant.map((each) => {
    const folder = posix.join(each.path, each.isFolder ? "." : "..").replace(/\/$/, "");
    const values: Record<string, string> = { folder, name: nameOf(each), names };
    return template.replace(/\{(folder|names?)\}/g, (_, key: string) => values[key] ?? "");
  });
  return [...new Set(words)];
}

function unknownCommand({ id, commands = {} }: Workspace, name: string): PatchgateError {
  const names = Object.keys(commands);
  const likely = likelyName(name, names);
  return new PatchgateError(
    "INVALID_ARGUMENT",
    `${id} has no command named ${JSON.stringify(name.slice(0, 100))}.`,
    names.length > 0
      ? `${likely ? `Did you mean ${likely}? ` : ""}Its commands are ${names.join(", ")}.`
      : "The owner names commands under `commands` in the configuration.",
  );
}
