import { readlinkSync, type Dirent } from "node:fs";
import { dirname, join, relative } from "node:path";
import { contains, realPath } from "../base/paths.ts";
import { nearestRule, outerFirst, type AccessRule, type StandIn } from "./confinement.ts";
import { entriesOf, inspectTarget } from "./inspect.ts";
import type { Mount } from "./mounts.ts";

// A folder is rebuilt by mounting an empty one, and then each entry that is to be seen.

/** Each entry costs a mount, and bubblewrap takes 9,000 arguments. */
const MAX_ENTRIES = 500;

/**
 * Linux drops a mount over a file when someone outside renames another file to that name, which is how editors
 * save. So the folder of a hidden file is rebuilt without it, and nothing that appears there later is seen.
 */
export function withFixedListings(mounts: readonly Mount[], hidden: readonly AccessRule[]): Mount[] {
  const files = hidden.filter(({ path }) => inspectTarget(path)?.isFile());
  const folders = new Set(files.flatMap(({ path, alias }) => [dirname(path), realPath(dirname(alias))]));
  const rebuilt = [...folders].flatMap((path) => {
    const entries = entriesOf(path);
    const { access = "read", source } = nearestRule(mounts, path) ?? {};
    const isPlain = access === "read" && source === undefined && path !== "/";
    return isPlain && entries.length <= MAX_ENTRIES ? [{ path, entries }] : [];
  });
  return outerFirst<Mount>([
    ...rebuilt.flatMap(({ path, entries }) => entries.flatMap((entry) => entryMount(path, path, entry))),
    ...mounts,
    ...rebuilt.map(({ path }) => ({ access: "none" as const, path })),
  ]);
}

/**
 * Shows `source` at `path`. Where other mounts lie inside, the folder is rebuilt round them: a mount on one of its
 * own entries would follow a link that an earlier step left, and keep this step from removing that entry.
 */
export function withStandIn(given: Mount[], { path, source, isCopy }: StandIn): Mount[] {
  const isInCopy = (mount: Mount): boolean =>
    mount.access === "read" &&
    contains(path, mount.path) &&
    nearestRule(given, dirname(mount.path)) === undefined &&
    inspectTarget(join(source, relative(path, mount.path)))?.isFile() === true;
  const mounts = isCopy ? given.filter((mount) => !isInCopy(mount)) : given;
  const inner = mounts.filter((mount) => mount.path !== path && contains(path, mount.path));
  if (inner.length === 0) return outerFirst<Mount>([...mounts, { access: "read", path, source }]);

  let result = outerFirst<Mount>([...mounts, { access: "none", path }]);
  const entries = entriesOf(source);
  for (const entry of entries.length <= MAX_ENTRIES ? entries : []) {
    const standIn = { path: join(path, entry.name), source: join(source, entry.name) };
    const below = inner.filter((mount) => contains(standIn.path, mount.path));
    if (below.length === 0) result.push(...entryMount(path, source, entry));
    else if (entry.isDirectory() && below.every((mount) => mount.path !== standIn.path))
      result = withStandIn(result, standIn);
  }
  return outerFirst(result);
}

function entryMount(folder: string, sourceFolder: string, entry: Dirent): Mount[] {
  const path = join(folder, entry.name);
  const source = join(sourceFolder, entry.name);
  if (entry.isSymbolicLink()) return [{ access: "link", path, source: readlinkSync(source) }];
  const stats = inspectTarget(source);
  return stats?.isFile() || stats?.isDirectory() ? [{ access: "read", path, source }] : [];
}
