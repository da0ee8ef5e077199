import { hash } from "node:crypto";
import { existsSync, lstatSync, readdirSync, readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { parentFolders } from "../../base/paths.ts";
import { cleanedIds } from "../../base/git/filters.ts";
import { objectId } from "../../base/git/private-store.ts";
import type { Repository } from "../../base/git/repository.ts";
import { foldName } from "../../patch/path-rules.ts";

/** A file's bytes, null for no file, or `blocked` when the path or a parent is something else, such as a symlink. */
export type OnDisk = Buffer | null | "blocked";

/** The bytes that were found at a path, or null if there is no file. */
export function bytesIn(disk: ReadonlyMap<string, OnDisk>, path: string): Buffer | null {
  const found = disk.get(path);
  return Buffer.isBuffer(found) ? found : null;
}

export function digestOf(content: Buffer): string {
  return hash("sha256", content);
}

/** Whether the disk holds what a journal side records. */
export function matches(found: OnDisk, digest: string | null): boolean {
  return found !== "blocked" && (found === null ? null : digestOf(found)) === digest;
}

/**
 * The paths that cannot all be on a disk at once, each with the outermost name that it shares: one needs a file where
 * another needs a folder, or they differ only in case. A write passes such a name from one to the other.
 */
export function sharedNames(paths: readonly string[]): Map<string, string> {
  const usesOf = (path: string): string[] => [...parentFolders(path).map((folder) => `${folder}/`), path];
  const nameOf = (use: string): string => use.replace(/\/$/, "");
  const firstUse = new Map<string, string>();
  const shared = new Set<string>();
  for (const use of new Set(paths.flatMap(usesOf))) {
    const folded = foldName(nameOf(use));
    const rival = firstUse.get(folded);
    if (rival === undefined) firstUse.set(folded, use);
    else shared.add(use).add(rival);
  }
  return new Map(
    paths.flatMap((path) => {
      const use = usesOf(path).find((one) => shared.has(one));
      return use === undefined ? [] : [[path, nameOf(use)]];
    }),
  );
}

/** Whether a shared name is on the disk in another spelling or as the other kind, so that `path` has no file. */
export function isWithRival(root: string, path: string, name: string): boolean {
  const stats = lstatSync(join(root, name), { throwIfNoEntry: false });
  if (!stats) return false;
  if (path === name ? stats.isDirectory() : stats.isFile()) return true;
  return !readdirSync(join(root, dirname(name))).includes(basename(name));
}

/**
 * Reads files below `root` without following a link or entering a nested repository. Pass all the paths of a write
 * together, so that one's file is not taken for another's, or for an obstacle.
 */
export function readTargets(root: string, all: readonly string[]): Map<string, OnDisk> {
  const shared = sharedNames(all);
  const above = blockedFolders(root, [...shared.values()]);
  const isAbsent = (path: string): boolean => {
    const name = shared.get(path);
    return name !== undefined && !above(name) && isWithRival(root, path, name);
  };
  const present = new Set(all.filter((path) => !isAbsent(path)));
  const isBlocked = blockedFolders(root, [...present]);
  const read = (path: string): OnDisk => (isBlocked(path) ? "blocked" : readFile(join(root, path)));
  return new Map(all.map((path) => [path, present.has(path) ? read(path) : null]));
}

/** Tells, for each of the paths, whether something else stands where it needs a folder. */
function blockedFolders(root: string, paths: readonly string[]): (path: string) => boolean {
  const folders = new Set(paths.flatMap(parentFolders));
  const blocked = new Set<string>();
  const isBlocked = (path: string): boolean => parentFolders(path).some((folder) => blocked.has(folder));
  for (const folder of folders) {
    if (isBlocked(folder)) continue;
    const stats = lstatSync(join(root, folder), { throwIfNoEntry: false });
    if (stats && (!stats.isDirectory() || existsSync(join(root, folder, ".git")))) blocked.add(folder);
  }
  return isBlocked;
}

export function readFile(file: string): OnDisk {
  const stats = lstatSync(file, { throwIfNoEntry: false });
  if (!stats) return null;
  return stats.isFile() ? readFileSync(file) : "blocked";
}

export interface Expectation {
  path: string;
  /** The blob that the file must hold, or null if there must be no file. */
  oid: string | null;
  /** Bytes that are known to stand for the blob. */
  digest?: string | null;
}

/**
 * The paths that do not hold their blob. Content is compared, so no index flag or timestamp can hide an edit.
 * A file holds a blob when its bytes are the blob's, or when git's clean filters turn them into it.
 */
export async function differingPaths(
  repository: Repository,
  disk: ReadonlyMap<string, OnDisk>,
  expected: readonly Expectation[],
): Promise<string[]> {
  const differing: string[] = [];
  const unsure: Expectation[] = [];
  for (const expectation of expected) {
    const { path, oid, digest } = expectation;
    const found = disk.get(path);
    if (found === null && oid === null) continue;
    if (!Buffer.isBuffer(found) || oid === null) differing.push(path);
    else if (objectId(repository, "blob", found) !== oid && digestOf(found) !== digest)
      unsure.push(expectation);
  }
  const cleaned = await cleanedIds(
    repository,
    unsure.map(({ path }) => path),
  );
  return [...differing, ...unsure.filter(({ oid }, index) => cleaned[index] !== oid).map(({ path }) => path)];
}
