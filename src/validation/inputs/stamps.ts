import { lstatSync, readdirSync, readFileSync, statSync, type BigIntStats } from "node:fs";
import { hash } from "node:crypto";
import { join } from "node:path";
import { datesEveryWrite } from "../../worktree/seal.ts";

// A stamp identifies a file's version without reading it. It includes the ctime, which no program can set back, so a
// file that changes and is then restored still gets a new stamp.

/** Undefined for whatever cannot be reached. */
export function statsOf(path: string, { follow = true } = {}): BigIntStats | undefined {
  try {
    return (follow ? statSync : lstatSync)(path, { bigint: true, throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

export function stampOf(stats: BigIntStats | undefined): string {
  return stats ? `${stats.ino} ${stats.size} ${stats.mtimeNs} ${stats.ctimeNs}` : "";
}

/** Of the file that the path leads to. The same by whichever path it is reached. */
export function stampFile(path: string): string {
  const stats = statsOf(path);
  return stats?.isFile() ? stampOf(stats) : "";
}

function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder).sort();
  } catch {
    return [];
  }
}

/** A larger folder is a package manager's, which replaces a program by a rename, and that dates the folder. */
const MAX_STAMPED_ENTRIES = 300;

/** Of the files directly in a folder that `counts` accepts, by their paths. */
export function stampFolder(folder: string, counts: (stats: BigIntStats) => boolean): [string, string][] {
  const names = namesIn(folder);
  if (names.length > MAX_STAMPED_ENTRIES) return [[`a file in ${folder}`, stampOf(statsOf(folder))]];
  return names.flatMap((name): [string, string][] => {
    const stats = statsOf(join(folder, name));
    return stats?.isFile() && counts(stats) ? [[join(folder, name), stampOf(stats)]] : [];
  });
}

/** Of a file, or of everything in a folder, as `copyTree` sees it. */
export function stampTree(path: string): unknown {
  const stats = statsOf(path, { follow: false });
  if (stats?.isDirectory()) return namesIn(path).map((name) => [name, stampTree(join(path, name))]);
  // Where a write through a memory map leaves no date, only the content shows it.
  const isUndated = stats?.isFile() && !datesEveryWrite(path);
  return [stampOf(stats), isUndated ? hash("sha256", readFileSync(path)) : null];
}
