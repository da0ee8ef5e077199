import { utimesSync } from "node:fs";
import { join, posix } from "node:path";
import { gitFields } from "../../base/git/run.ts";
import { changedPaths, isFolder } from "../checkout/capture.ts";
import { allCheckouts } from "../checkout/checkout.ts";
import { ignoredPaths } from "../checkout/listing.ts";
import type { Lease } from "../lease.ts";

/** How a worktree differs from its commit. */
export interface Survey {
  modified: string[];
  /** New files that git does not ignore. */
  added: string[];
  /** The outermost ignored files and folders that neither we nor preparation put there. A folder ends with a slash. */
  outputs: string[];
  /** Git need not look again before the next command. */
  isClean: boolean;
}

/** A file can be dated this much before the time at which it was written. */
const CLOCK_TICK_MS = 20;

/**
 * After most commands this is the work of `git status`, in two processes side by side. `ignored` remembers what git has
 * called ignored under the commit's rules.
 */
export async function surveyWorktree(
  lease: Lease,
  made: readonly string[],
  ignored: Set<string>,
): Promise<Survey> {
  const { top } = lease;
  const lookedAt = new Date(Date.now() - CLOCK_TICK_MS);
  const listAll = async (...args: string[]): Promise<string[]> => {
    const lists = allCheckouts(top)
      .filter(({ path }) => isFolder(top.git, path))
      .map(async ({ git, path }) => (await gitFields(git, args)).map((file) => posix.join(path, file)));
    return (await Promise.all(lists)).flat();
  };
  const isOurs = (entry: string): boolean => {
    const path = entry.replace(/\/$/, "");
    return made.includes(path) || lease.provided.some((matches) => matches(path));
  };
  const [touched, untracked] = await Promise.all([
    listAll("diff-files", "--name-only", "-z", "--ignore-submodules=dirty"),
    listAll("ls-files", "-z", "--others", "--directory"),
  ]);
  const theirs = untracked.filter((entry) => !isOurs(entry));
  const unknown = theirs.filter((entry) => !ignored.has(entry));
  if (unknown.length > 0) for (const entry of await ignoredPaths(top, unknown)) ignored.add(entry);
  const isClean = touched.length === 0 && theirs.every((entry) => ignored.has(entry));
  if (isClean) {
    // Every file was right at that time, so git need not read again those that are as young as the index.
    utimesSync(join(top.git.gitDir, "index"), lookedAt, lookedAt);
    return { modified: [], added: [], outputs: theirs, isClean };
  }
  const others = ["ls-files", "-z", "--others", "--exclude-standard"];
  const [modified, added, outputs] = await Promise.all([
    changedPaths(top, lease.seal, []),
    listAll(...others),
    listAll(...others, "--ignored", "--directory"),
  ]);
  // The program may have changed the rules.
  ignored.clear();
  const notOurs = (entry: string): boolean => !isOurs(entry);
  return { modified, added: added.filter(notOurs), outputs: outputs.filter(notOurs), isClean };
}
