import { lstatSync, readdirSync, rmdirSync, unlinkSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join, relative } from "node:path";
import { parentFolders } from "../../base/paths.ts";
import { hasPlainParents, inspect } from "../files.ts";
import type { SlotLayout } from "../lease.ts";
import { sealedAt, touchedSince } from "../seal.ts";

/**
 * Removes everything that was made or altered after the seal, so that what remains is as git wrote it. Gives the
 * outermost paths at or below which files may be missing or, by the rename of a folder, in the wrong place. `names`
 * are the entries of the top level at the time of the seal. Throws in any doubt, and when anything was touched after
 * `quietSince`.
 */
export async function sweep(
  layout: SlotLayout,
  names: readonly string[],
  quietSince = Infinity,
): Promise<string[]> {
  const { root } = layout;
  const found = await scan(layout);
  removeTouched(layout, found, quietSince);
  const [before, now] = [new Set(names), new Set(readdirSync(root))];
  const disturbed = new Set([
    ...found.filter((path) => path !== root).map((path) => relative(root, path)),
    ...[...before, ...now].filter((name) => before.has(name) !== now.has(name)),
  ]);
  return [...disturbed].filter((path) => !parentFolders(path).some((folder) => disturbed.has(folder)));
}

/**
 * Frees the space that a run took, without a look at every file. A new file has touched its folder, so only the
 * tracked files that have `changed` need to be named. No verdict may rest on this.
 */
export async function sweepFolders(layout: SlotLayout, changed: readonly string[]): Promise<void> {
  const { root, seal } = layout;
  const since = sealedAt(seal);
  const isTouchedFile = (path: string): boolean =>
    inspect(path)?.isDirectory() === false && lstatSync(path, { bigint: true }).ctimeNs > since;
  const folders = [...new Set([root, ...(await scan(layout, { foldersOnly: true }))])];
  const files = [
    ...folders.flatMap((folder) => readdirSync(folder).map((name) => join(folder, name))),
    ...changed.filter((path) => hasPlainParents(root, path)).map((path) => join(root, path)),
  ];
  removeTouched(layout, [...folders, ...files.filter(isTouchedFile)], Infinity);
}

/** `paths` has each folder before what it holds. */
function removeTouched({ root, gitDirs }: SlotLayout, paths: readonly string[], quietSince: number): void {
  const pristine = lstatSync(gitDirs);
  const touched = [...new Set([root, ...paths])].map((path) => ({ path, stats: lstatSync(path) }));
  for (const { path, stats } of touched.reverse()) {
    if (stats.ctimeMs > quietSince) throw new Error(`Something still writes to ${path}.`);
    if (!stats.isDirectory()) unlinkSync(path);
    else if (path !== root && readdirSync(path).length === 0) rmdirSync(path);
    else if (stats.mode !== pristine.mode || stats.uid !== pristine.uid || stats.gid !== pristine.gid) {
      throw new Error(`The permissions of ${path} have changed.`);
    }
  }
}

/** What was touched below the top level, and perhaps that too. Each folder comes before what it holds. */
async function scan({ root, seal }: SlotLayout, options?: { foldersOnly: boolean }): Promise<string[]> {
  return (await Promise.all(shareOut(root).map((paths) => touchedSince(seal, paths, options)))).flat();
}

const MAX_SCANNERS = 4;
const MAX_ARGUMENTS = 500;

/** Divides the top level's entries among scans that run side by side. */
function shareOut(root: string): string[][] {
  const paths = readdirSync(root).map((name) => join(root, name));
  if (paths.length > MAX_ARGUMENTS) return [[root]];
  const scanners = Math.min(availableParallelism(), MAX_SCANNERS, paths.length);
  return Array.from({ length: scanners }, (_, scanner) =>
    paths.filter((_, index) => index % scanners === scanner),
  );
}
