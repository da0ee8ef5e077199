import * as fs from "node:fs";
import { unlink } from "node:fs/promises";
import { dirname, join } from "node:path";
import { errnoOf } from "../../../base/errors.ts";
import { retryWhileOpen } from "../../../base/open-files.ts";
import type { Intent, Swap } from "../../../base/db/journal.ts";
import { matches, readFile, readTargets } from "../disk.ts";

// A target is replaced by one rename, so it is never missing or half written. Its old bytes stay beside it under
// a second name until the write is recorded, so undoing is one rename too, and needs no free space.

interface Places extends Swap {
  target: string;
  fresh: string;
  old: string;
  /** Where the old bytes wait while a conflict keeps the write open. */
  shelved: string;
}

export interface Replacement {
  path: string;
  /** The bytes that the checks saw, and the bytes to write. Null is no file. */
  from: Buffer | null;
  to: Buffer | null;
  /** For a file that is created. One that is replaced keeps its permissions. */
  executable?: boolean;
}

export interface SwapSite {
  root: string;
  scratch: string;
  intent: Intent;
}

function placesOf({ root, scratch, intent }: SwapSite): Places[] {
  return intent.swaps.map((swap, index) => {
    const target = join(root, swap.path);
    const beside = join(dirname(target), `.patchgate-${intent.token}-${index}`);
    return {
      ...swap,
      target,
      fresh: `${beside}.new`,
      old: `${beside}.old`,
      shelved: join(scratch, `${index}.old`),
    };
  });
}

/**
 * Writes every new version beside its target. No target changes yet, so most failures cost nothing. Those at
 * `flushed` reach the disk first, so that a power cut cannot leave an empty file in place of uncommitted work.
 */
export function stageFiles(
  site: SwapSite,
  replacements: readonly Replacement[],
  flushed: ReadonlySet<string>,
): void {
  for (const [index, { path, target, fresh }] of placesOf(site).entries()) {
    const { from, to, executable } = replacements[index] ?? {};
    if (!to) continue;
    if (!from) {
      fs.mkdirSync(dirname(target), { recursive: true });
      fs.writeFileSync(fresh, to, { flag: "wx", mode: executable ? 0o777 : 0o666 });
      continue;
    }
    const { mode, uid, gid } = fs.lstatSync(target);
    fs.writeFileSync(fresh, to, { flag: "wx", mode: 0o600, flush: flushed.has(path) });
    keepOwner(fresh, uid, gid);
    fs.chmodSync(fresh, mode);
  }
}

function keepOwner(file: string, uid: number, gid: number): void {
  try {
    fs.chownSync(file, uid, gid);
  } catch {
    // Only root may give a file away. Git's own checkout does not keep the owner either.
  }
}

/**
 * Puts the staged files in place. Returns the paths that someone else changed meanwhile; the caller must then undo.
 * `onSwap` is told of each path that was replaced.
 */
export function swapFiles(site: SwapSite, onSwap: (path: string) => void): string[] {
  const places = placesOf(site);
  for (const place of places) {
    if (!retryWhileOpen(() => swapFile(place))) return [place.path];
    onSwap(place.path);
  }
  // An edit that landed in the old file after its check is in `old`, and undoing brings it back.
  return places.filter(({ old, before }) => !matches(readFile(old), before)).map(({ path }) => path);
}

/** False if the target no longer holds the bytes that the checks saw. */
function swapFile({ target, fresh, old, before, after }: Places): boolean {
  if (!matches(readFile(target), before)) return false;
  if (before === null) return create(fresh, target);
  if (!fs.existsSync(old)) secondName(target, old);
  if (after === null) fs.unlinkSync(target);
  else fs.renameSync(fresh, target);
  return true;
}

/** Creates the target only if no file has that name. */
function create(fresh: string, target: string): boolean {
  try {
    fs.linkSync(fresh, target);
  } catch (error) {
    if (errnoOf(error) === "EEXIST" || fs.existsSync(target)) return false;
    fs.renameSync(fresh, target); // Some file systems have no hard links.
  }
  return true;
}

function secondName(target: string, old: string): void {
  try {
    fs.linkSync(target, old);
  } catch {
    fs.copyFileSync(target, old);
  }
}

/** The targets that cannot be put back: they hold neither side, or someone has deleted the old bytes beside them. */
export function conflictingPaths(site: SwapSite): string[] {
  const { root, intent } = site;
  const disk = readTargets(
    root,
    intent.swaps.map(({ path }) => path),
  );
  const conflicts = placesOf(site).filter(({ path, before, after, old, shelved }) => {
    const found = disk.get(path) ?? null;
    if (matches(found, before)) return false;
    // A repeated REVERT accepts files that hold the base already, so it does not need their old bytes.
    const canRestore = before === null || intent.action === "REVERT" || [old, shelved].some(fs.existsSync);
    return !matches(found, after) || !canRestore;
  });
  return conflicts.map(({ path }) => path);
}

/** Gives every target that holds the new bytes its old ones. It can be repeated after a crash. */
export function undoSwaps(site: SwapSite): void {
  for (const place of site.intent.staged ? placesOf(site) : []) retryWhileOpen(() => undoSwap(place));
}

function undoSwap({ target, fresh, old, shelved, before, after }: Places): void {
  if (!fs.existsSync(dirname(target)) || before === after || !matches(readFile(target), after)) return;
  if (before === null) {
    // Someone else may have made a file with the same bytes. Ours is a hard link to the staged copy, so the inodes match.
    if (!fs.existsSync(fresh) || fs.statSync(fresh).ino === fs.statSync(target).ino) fs.unlinkSync(target);
    return;
  }
  if (fs.existsSync(shelved)) {
    fs.rmSync(old, { force: true });
    fs.copyFileSync(shelved, old);
  }
  if (fs.existsSync(old)) fs.renameSync(old, target);
}

/** Copies the old versions to the state directory, so that no temporary file has to stay in the checkout. */
export function shelveOldFiles(site: SwapSite): void {
  fs.mkdirSync(site.scratch, { recursive: true });
  for (const { old, shelved } of placesOf(site)) {
    if (!fs.existsSync(old) || fs.existsSync(shelved)) continue;
    fs.copyFileSync(old, `${shelved}.part`);
    fs.renameSync(`${shelved}.part`, shelved);
  }
}

/** Where the earlier bytes of these targets wait, for those that were replaced. */
export function shelvedCopies(
  site: SwapSite,
  paths: readonly string[],
): { shelved: string; target: string }[] {
  return placesOf(site).filter(({ path, shelved }) => paths.includes(path) && fs.existsSync(shelved));
}

/** Removes all that it can, and then throws the first failure. Freeing a file's blocks can wait for the disk, so all go at once. */
export async function removeTemporaryFiles(site: SwapSite): Promise<void> {
  const files = placesOf(site)
    .flatMap(({ fresh, old }) => [fresh, old])
    .filter(fs.existsSync);
  const removals = await Promise.allSettled(
    files.map((file) => unlink(file).catch(() => retryWhileOpen(() => fs.rmSync(file, { force: true })))),
  );
  for (const folder of site.intent.folders.toReversed()) {
    try {
      fs.rmdirSync(join(site.root, folder));
    } catch {
      // It holds files, or is gone already.
    }
  }
  for (const removal of removals) if (removal.status === "rejected") throw removal.reason;
}
