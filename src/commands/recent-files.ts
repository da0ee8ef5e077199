import { join } from "node:path";
import { entriesOf } from "../sandbox/inspect.ts";
import { inspect } from "../worktree/files.ts";

/** A file can be dated this much before the time at which it was written. */
const CLOCK_TICK_MS = 10;

interface Search {
  since: number;
  /** Asked about the name of each entry below the given paths. */
  skips: (name: string, isFolder: boolean) => boolean;
  maxEntries: number;
}

export function wasWrittenSince(root: string, path: string, since: number): boolean {
  return (inspect(join(root, path))?.ctimeMs ?? 0) >= since - CLOCK_TICK_MS;
}

/** The files at or below `paths` that were written since a time, the shallowest first. No link is followed. */
export function recentFiles(
  root: string,
  paths: readonly string[],
  { since, skips, maxEntries }: Search,
): string[] {
  const pending = paths.map((entry) => entry.replace(/\/$/, ""));
  const found: string[] = [];
  let seen = 0;
  // An array's iterator also visits what is added on the way.
  for (const path of pending) {
    const stats = inspect(join(root, path));
    if (stats?.isFile() && stats.mtimeMs >= since - CLOCK_TICK_MS) found.push(path);
    if (!stats?.isDirectory() || seen > maxEntries) continue;
    for (const entry of entriesOf(join(root, path))) {
      seen += 1;
      if (!skips(entry.name, entry.isDirectory())) pending.push(`${path}/${entry.name}`);
    }
  }
  return found;
}
