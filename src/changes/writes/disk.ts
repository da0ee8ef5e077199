import { hash } from "node:crypto";
import { existsSync, lstatSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parentFolders } from "../../base/paths.ts";
import { cleanedIds } from "../../base/git/filters.ts";
import { objectId } from "../../base/git/private-store.ts";
import type { Repository } from "../../base/git/repository.ts";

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

/** Reads files below `root` without following a link or entering a nested repository. */
export function readTargets(root: string, paths: readonly string[]): Map<string, OnDisk> {
  const folders = new Set(paths.flatMap(parentFolders));
  const blocked = new Set<string>();
  const isBlocked = (path: string): boolean => parentFolders(path).some((folder) => blocked.has(folder));
  for (const folder of folders) {
    if (isBlocked(folder)) continue;
    const stats = lstatSync(join(root, folder), { throwIfNoEntry: false });
    if (stats && (!stats.isDirectory() || existsSync(join(root, folder, ".git")))) blocked.add(folder);
  }
  return new Map(paths.map((path) => [path, isBlocked(path) ? "blocked" : readFile(join(root, path))]));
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
  digest?: string;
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
