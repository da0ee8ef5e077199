import { chmodSync, lstatSync, statfsSync, writeFileSync } from "node:fs";
import { pollUntil } from "../base/poll.ts";
import { outputOf } from "../base/process/output.ts";

// The kernel sets an entry's ctime on every write, chmod, link and rename, and no program can set it back. A seal is
// a file whose time lies after everything that we wrote and before everything that anyone writes later. The
// system's `find` compares the two, several times faster than a walk in JavaScript.

/** The coarsest file systems count in steps of two seconds. */
export const LONGEST_TICK_MS = 3000;

/**
 * Linux file systems that set ctime at the first write through a memory map, by their numbers in statfs(2). tmpfs
 * never does, and POSIX lets any other wait until the pages are written out.
 */
const DATES_EVERY_WRITE = Object.values({
  ext4: 0xef53,
  xfs: 0x58465342,
  btrfs: 0x9123683e,
  f2fs: 0xf2f52010,
  zfs: 0x2fc12fc1,
  overlay: 0x794c7630,
});

export function datesEveryWrite(path: string): boolean {
  return process.platform === "linux" && DATES_EVERY_WRITE.includes(statfsSync(path).type);
}

/** True if every later change is sure to show. Elsewhere the seal still dates ordinary writes. */
export async function seal(file: string): Promise<boolean> {
  writeFileSync(file, "sealed");
  // Once a file's time has been read, Linux 6.13 and later date its next change exactly, and all later changes no earlier.
  const time = sealedAt(file);
  // Within one tick of the clock, a later change would get the seal's own time. Wait until one is seen as later.
  const changeShows = (): boolean => {
    chmodSync(file, 0o600);
    return lstatSync(file, { bigint: true }).ctimeNs > time;
  };
  return (await pollUntil(changeShows, LONGEST_TICK_MS)) && datesEveryWrite(file);
}

export function sealedAt(file: string): bigint {
  return lstatSync(file, { bigint: true }).mtimeNs;
}

/** Every entry at or below `paths` that changed after the seal, parents first. Throws when any cannot be read. */
export async function touchedSince(
  sealFile: string,
  paths: readonly string[],
  { foldersOnly = false } = {},
): Promise<string[]> {
  const found = await outputOf("find", [
    ...paths,
    ...(foldersOnly ? ["-type", "d"] : []),
    "-cnewer",
    sealFile,
    "-print0",
  ]);
  return new TextDecoder("utf8", { fatal: true }).decode(found).split("\0").slice(0, -1);
}

/** Allows for the rounding of `Date.now()`. */
const CLOCK_NOISE_MS = 5;

/** Gives a check that the clock has not been set back since this call, which would date changes before a seal. */
export function watchClock(): () => boolean {
  // The two clocks are read in such an order that a pause of this process between them raises no alarm.
  const before = Date.now() - performance.now();
  return () => {
    const elapsed = performance.now();
    return Date.now() - elapsed > before - CLOCK_NOISE_MS;
  };
}
