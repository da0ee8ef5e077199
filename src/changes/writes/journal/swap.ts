import * as fs from "node:fs";
import { unlink } from "node:fs/promises";
import { dirname, join, relative, sep } from "node:path";
import { errnoOf } from "../../../base/errors.ts";
import { retryWhileOpen } from "../../../base/open-files.ts";
import type { Intent, Swap } from "../../../base/db/journal.ts";
import { isWithRival, matches, readFile, readTargets, sharedNames, type OnDisk } from "../disk.ts";

// A target is replaced by one rename, so it is never missing or half written. Its old bytes stay beside it under
// a second name until the write is recorded, so undoing is one rename too, and needs no free space.
//
// Where a file becomes a folder, a folder becomes a file, or a name changes only in case, two targets share a name.
// Their temporary files lie beside that name, and every removal comes before any file is created.

interface Places extends Swap {
  target: string;
  /** The folder of its temporary files. It is there before and after the write. */
  home: string;
  read(): OnDisk;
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
  /** The permissions to give it instead, such as those of the file that is moved here. */
  permissions?: number;
}

export interface SwapSite {
  root: string;
  scratch: string;
  intent: Intent;
}

/** Each phase of a write needs them. A list of swaps belongs to one write, and is never changed. */
const knownPlaces = new WeakMap<readonly Swap[], readonly Places[]>();

function placesOf(site: SwapSite): readonly Places[] {
  const places = knownPlaces.get(site.intent.swaps) ?? findPlaces(site);
  knownPlaces.set(site.intent.swaps, places);
  return places;
}

function findPlaces({ root, scratch, intent }: SwapSite): Places[] {
  const shared = sharedNames(intent.swaps.map(({ path }) => path));
  return intent.swaps.map((swap, index) => {
    const target = join(root, swap.path);
    const name = shared.get(swap.path);
    const home = dirname(join(root, name ?? swap.path));
    const beside = join(home, `.patchgate-${intent.token}-${index}`);
    return {
      ...swap,
      target,
      home,
      read: () => (name !== undefined && isWithRival(root, swap.path, name) ? null : readFile(target)),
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
  for (const [index, { path, target, home, fresh }] of placesOf(site).entries()) {
    const { from, to, executable, permissions } = replacements[index] ?? {};
    if (!to) continue;
    if (!from) {
      fs.mkdirSync(home, { recursive: true });
      fs.writeFileSync(fresh, to, { flag: "wx", mode: permissions ?? (executable ? 0o777 : 0o666) });
      if (permissions !== undefined) fs.chmodSync(fresh, permissions);
      continue;
    }
    const { mode, uid, gid } = fs.lstatSync(target);
    fs.writeFileSync(fresh, to, { flag: "wx", mode: 0o600, flush: flushed.has(path) });
    keepOwner(fresh, uid, gid);
    fs.chmodSync(fresh, permissions ?? mode);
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
  for (const place of removalsFirst(places)) {
    if (!retryWhileOpen(() => swapFile(place))) return [place.path];
    onSwap(place.path);
  }
  // An edit that landed in the old file after its check is in `old`, and undoing brings it back.
  return places.filter(({ old, before }) => !matches(readFile(old), before)).map(({ path }) => path);
}

function removalsFirst(places: readonly Places[]): Places[] {
  return places.toSorted((a, b) => Number(a.after !== null) - Number(b.after !== null));
}

/** False if the target no longer holds the bytes that the checks saw, or its name is taken. */
function swapFile(place: Places): boolean {
  const { target, fresh, old, before, after } = place;
  if (!matches(place.read(), before)) return false;
  if (before === null) return after === null || (makeFolders(place) && create(fresh, target));
  if (!fs.existsSync(old)) secondName(target, old);
  if (after !== null) fs.renameSync(fresh, target);
  else {
    fs.unlinkSync(target);
    removeFolders(place);
  }
  return true;
}

/** Makes the folders between a target and its home. False if the other user of the shared name is in the way. */
function makeFolders({ target, home }: Places): boolean {
  if (dirname(target) === home) return true;
  try {
    fs.mkdirSync(dirname(target), { recursive: true });
  } catch (error) {
    if (["EEXIST", "ENOTDIR"].includes(errnoOf(error) ?? "")) return false;
    throw error;
  }
  // Where case is ignored, the folder may still be there in its old spelling.
  return fs.readdirSync(home).includes(relative(home, target).split(sep, 1).join());
}

/** Removes those of them that are empty, which frees the shared name. */
function removeFolders({ target, home }: Places): void {
  for (let folder = dirname(target); folder !== home; folder = dirname(folder)) removeIfEmpty(folder);
}

function removeIfEmpty(folder: string): void {
  try {
    fs.rmdirSync(folder);
  } catch {
    // It holds files, or is gone already.
  }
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
  if (!site.intent.staged) return;
  const places = placesOf(site);
  for (const place of places) if (place.before === null) retryWhileOpen(() => undoCreation(place));
  for (const place of places) if (place.before !== null) retryWhileOpen(() => restore(place));
}

function undoCreation(place: Places): void {
  const { target, home, fresh, after } = place;
  if (!fs.existsSync(home) || after === null) return;
  // Someone else may have made a file with the same bytes. Ours is a hard link to the staged copy, so the inodes match.
  const isOurs = (): boolean => !fs.existsSync(fresh) || fs.statSync(fresh).ino === fs.statSync(target).ino;
  if (matches(place.read(), after) && isOurs()) fs.unlinkSync(target);
  removeFolders(place);
}

function restore(place: Places): void {
  const { target, home, old, shelved, after } = place;
  if (!fs.existsSync(home) || !matches(place.read(), after)) return;
  if (fs.existsSync(shelved)) {
    fs.rmSync(old, { force: true });
    fs.copyFileSync(shelved, old);
  }
  if (!fs.existsSync(old)) return;
  makeFolders(place);
  fs.renameSync(old, target);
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
  for (const folder of site.intent.folders.toReversed()) removeIfEmpty(join(site.root, folder));
  for (const removal of removals) if (removal.status === "rejected") throw removal.reason;
}
