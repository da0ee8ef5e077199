import { readdirSync } from "node:fs";
import { basename, join, relative } from "node:path";
import { nameSome } from "../../base/page.ts";
import { inspect } from "../files.ts";
import type { Lease } from "../lease.ts";
import { seal } from "../seal.ts";
import { CACHE_FOLDERS, homeOf, INSTALLERS_NOTES, READ_BY_BUILDS } from "./home-folders.ts";

/** The times of change of all that steps start with, by absolute path. A folder has none, since only its entries matter. */
export type Provided = Map<string, number | undefined>;

/** No part of what a step has made. */
function passedOver(lease: Lease): string[] {
  return [...CACHE_FOLDERS, ...INSTALLERS_NOTES].map((path) => join(homeOf(lease), path));
}

/** Call it just before steps run. */
export async function noteProvided(lease: Lease): Promise<Provided> {
  const provided: Provided = new Map();
  const skipped = passedOver(lease);
  const visit = (path: string): void => {
    const stats = skipped.includes(path) ? undefined : inspect(path);
    if (stats) provided.set(path, stats.isDirectory() ? undefined : stats.ctimeMs);
    if (stats?.isDirectory()) for (const name of readdirSync(path)) visit(join(path, name));
  };
  for (const path of [homeOf(lease), lease.root]) visit(path);
  // This waits until a change would get a later time.
  await seal(join(lease.temp, "tick"));
  return provided;
}

/** Throws if the steps did anything that a copy of their new files would not repeat. */
export function requireRepeatable(lease: Lease, provided: Provided): void {
  const home = homeOf(lease);
  const altered = [...provided].flatMap(([path, ctime]) => {
    const stats = inspect(path);
    if (ctime === undefined ? stats?.isDirectory() : stats?.ctimeMs === ctime) return [];
    return relative(lease.root, path.replace(home, join(lease.root, "~")));
  });
  if (altered.length > 0) throw new Error(`a hit would not repeat its changes to ${nameSome(altered)}`);
}

/** Throws if the steps may have downloaded what a later build reads. A hit would leave that to chance. */
export function requireNoDownloads(isInHome: (path: string) => boolean): void {
  const found = READ_BY_BUILDS.find(isInHome);
  if (found) throw new Error(`it may download into ~/${found}, which is kept with the other downloads`);
}

/** Throws if one of these files leads programs to packages in the home's caches, which a hit does not bring back. */
export function requireNoPlugAndPlay(paths: readonly string[]): void {
  if (paths.some((path) => /^\.pnp\.c?js$/.test(basename(path))))
    throw new Error(
      "Plug'n'Play reads its packages from Yarn's cache, which is kept with the other downloads",
    );
}

/** All that steps have made in the worktree and in its home, as the outermost absolute paths. */
export function findMade(lease: Lease, provided: Provided): string[] {
  const skipped = passedOver(lease);
  const visit = (path: string): string[] => {
    const stats = skipped.includes(path) ? undefined : inspect(path);
    if (!stats) return [];
    const holdsOthers = provided.has(path) || skipped.some((each) => !relative(path, each).startsWith(".."));
    if (!holdsOthers || !stats.isDirectory()) return provided.has(path) ? [] : [path];
    return readdirSync(path).flatMap((name) => visit(join(path, name)));
  };
  return [lease.root, homeOf(lease)].flatMap(visit);
}
