import { existsSync, readFileSync } from "node:fs";
import { basename, delimiter, dirname, join, resolve } from "node:path";
import { contains, realPath } from "../base/paths.ts";
import { slotsFolder } from "../worktree/pool/slots.ts";
import type { Confinement, StandIn } from "./confinement.ts";
import type { Surroundings } from "./environment.ts";
import { userDatabase } from "./home/user.ts";
import { entriesOf } from "./inspect.ts";
import { publicEtc } from "./public-etc.ts";

/**
 * What a step, a command or an agent in a worktree may reach, before it is given folders of its own.
 *
 * The user's checkout is hidden whole, which covers each protected file, also one that is saved later. An editable
 * install or an `npm link` leads there unasked, so the worktree stands in for it.
 */
export function worktreeConfinement({
  worktree,
  repository,
  stateDir,
  hiddenPaths,
}: Surroundings): Required<Pick<Confinement, "writable" | "readOnly" | "hidden" | "standIns">> {
  const { root, commonDir } = repository;
  const checkouts = [root, ...otherCheckouts(commonDir), ...projectsBeside(root)];
  return {
    writable: [worktree.path],
    readOnly: worktree.readOnlyPaths,
    hidden: [stateDir, slotsFolder(stateDir), commonDir, ...checkouts, ...hiddenPaths],
    standIns: [{ path: root, source: worktree.path }],
  };
}

/** For bubblewrap: the public part of /etc, the `usual` ones, and a password file in `folder` that names `home`. */
export function withSystemStandIns(
  usual: readonly StandIn[],
  stateDir: string,
  folder: string,
  home: string,
): StandIn[] {
  return [...publicEtc(stateDir), ...usual, ...userDatabase(folder, home)];
}

/** The repository's main checkout and its linked ones. */
function otherCheckouts(commonDir: string): string[] {
  const linked = entriesOf(join(commonDir, "worktrees"))
    .map(({ name }) => join(commonDir, "worktrees", name, "gitdir"))
    .filter((file) => existsSync(file))
    .map((file) => resolve(dirname(file), readFileSync(file, "utf8").trim()));
  return [commonDir, ...linked].filter((path) => basename(path) === ".git").map((path) => dirname(path));
}

/** A closed home does not cover a folder of the system, such as /opt. Homebrew and nvm are repositories too. */
function projectsBeside(root: string): string[] {
  const parent = dirname(root);
  if (!/^\/(opt|usr|var)(\/|$)/.test(parent)) return [];
  const onPath = (process.env["PATH"] ?? "").split(delimiter).map((folder) => realPath(resolve(folder)));
  return entriesOf(parent)
    .map(({ name }) => join(parent, name))
    .filter((path) => existsSync(join(path, ".git")) && !onPath.some((folder) => contains(path, folder)));
}
