import { existsSync, lstatSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, posix } from "node:path";
import { parentFolders } from "../../base/paths.ts";
import { gitFields } from "../../base/git/run.ts";
import { allCheckouts } from "../checkout/checkout.ts";
import { settleIndex } from "../checkout/git-dir.ts";
import { inspect, removeTree } from "../files.ts";
import type { Lease } from "../lease.ts";
import { wordsOf, type PreparationSpec } from "../preparation.ts";
import { sealedAt } from "../seal.ts";
import type { PreparationFootprint } from "./footprint.ts";

// The kernel sets a file's access time (atime) at the first read after a write, also under `relatime`. So in a new
// worktree, the files whose atime has moved are those that preparation read, whatever programs it ran. In a recycled
// one, what earlier runs read counts as well, which only makes an entry serve fewer trees.

/** Call it before preparation runs. False if this file system does not record reads. */
export async function startWatching({ top, slot }: Lease): Promise<boolean> {
  const folder = join(slot.folder, "canary");
  const file = join(folder, "file");
  mkdirSync(folder);
  writeFileSync(file, "x");
  // Otherwise our own check for changes, after each step, would read the youngest files.
  await Promise.all(allCheckouts(top).map(({ git }) => settleIndex(join(git.gitDir, "index"))));
  readdirSync(folder);
  readFileSync(file);
  const showsReads = [folder, file].every((path) => wasUsed(path));
  await removeTree(folder);
  // Windows may note a read up to an hour late.
  return showsReads && process.platform !== "win32";
}

/** Whether it was read since it was written, or may have been. `since` is the time of the seal. */
function wasUsed(path: string, since?: bigint): boolean {
  if (!inspect(path)) return true;
  const stats = lstatSync(path, { bigint: true });
  if (stats.atimeNs > stats.ctimeNs) return true;
  // A folder's ctime moves when something is made in it. A file's moves when it is linked, or its atime is set back.
  return since !== undefined && (stats.isDirectory() ? stats.atimeNs : stats.ctimeNs) > since;
}

/** Each tracked file of the worktree, by its path from the top level. */
export async function trackedFiles({ top }: Lease): Promise<string[]> {
  const lists = allCheckouts(top).map(async ({ git, path, record }) =>
    (await gitFields(git, ["ls-files", "-z"]))
      .filter((file) => !Object.hasOwn(record.gitlinks, file))
      .map((file) => posix.join(path, file)),
  );
  return (await Promise.all(lists)).flat();
}

export interface Traces {
  read: string[];
  listed: string[];
}

/** Call it before anything else of ours looks at the files. Throws where the traces do not tell the whole story. */
export function readTraces({ root, seal }: Lease, tracked: readonly string[]): Traces {
  const since = sealedAt(seal);
  // We have just written these, and git opens them only to get at the commit's files or history.
  const usedGit = ["index", "objects/info/alternates"].some((name) => {
    const file = join(root, ".git", name);
    return existsSync(file) && wasUsed(file);
  });
  if (usedGit) throw new Error("it read the repository through git, so it can depend on any file");
  const folders = new Set([".", ...tracked.flatMap(parentFolders)]);
  const isUsed = (path: string): boolean => wasUsed(join(root, path), since);
  return { read: tracked.filter(isUsed), listed: [...folders].filter(isUsed) };
}

/** A lock file names thousands of other packages' files, and none of the tree's that a manifest does not. */
const LOCK_FILE = /(^|[/.-])(lock|shrinkwrap)b?(\.|$)|go\.sum$/;
const LONGEST_SCRIPT = 1024 * 1024;

export function footprintOf(
  root: string,
  { read, listed }: Traces,
  commands: PreparationSpec["commands"],
): PreparationFootprint {
  const words = new Set(commands.flat().flatMap(wordsOf));
  const times = read.map((path): [string, number] => {
    const stats = inspect(join(root, path));
    if (stats?.isFile() && stats.size <= LONGEST_SCRIPT && !LOCK_FILE.test(path)) {
      const text = readFileSync(join(root, path), "utf8");
      for (const word of wordsOf(text)) words.add(word);
    }
    return [path, Math.floor(stats?.mtimeMs ?? Date.now())];
  });
  return { read: Object.fromEntries(times), listed, words: [...words] };
}
