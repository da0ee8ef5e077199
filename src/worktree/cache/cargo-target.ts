import { readdirSync, readFileSync } from "node:fs";
import { basename, isAbsolute, join, posix } from "node:path";
import { hasPlainParents, inspect, removeTree } from "../files.ts";
import { touchedSince } from "../seal.ts";

// Cargo goes by the times of files, and by what a build script says that it reads. That is not enough for the project's
// own crates, so nothing of theirs is kept but rustc's incremental cache, which goes by content. The layout of `target`
// is not promised: what is not recognised here is not kept.

/** Each entry of these belongs to one unit of the build, and ends with its hash. */
const OF_UNITS = [".fingerprint", "deps", "build"];
const UNIT = /^(.+)-([0-9a-f]{16})(?:\.|$)/;

/** Whether a step has cargo compile, so that `target` is there afterwards in any worktree. */
export function compilesWithCargo(argv: readonly string[]): boolean {
  return /\bcargo(?: \+\S+)? (?:build|check|clippy|test|nextest|bench|doc|run)\b/.test(argv.join(" "));
}

const isFolder = (path: string): boolean => inspect(path)?.isDirectory() === true;
const foldersIn = (folder: string): string[] =>
  readdirSync(folder)
    .map((name) => join(folder, name))
    .filter(isFolder);

/** The `target` folders beside the tracked manifests. */
export function targetFolders(root: string, tracked: readonly string[]): string[] {
  return tracked
    .filter((path) => posix.basename(path) === "Cargo.toml")
    .map((path) => posix.join(path, "..", "target"))
    .filter((path) => hasPlainParents(root, path) && isFolder(join(root, path)))
    .filter((path) => !tracked.some((file) => file.startsWith(`${path}/`)))
    .map((path) => join(root, path));
}

/** Such as `target/debug` and `target/wasm32-wasip1/release`. */
function profileFolders(target: string): string[] {
  const outer = foldersIn(target);
  return [...outer, ...outer.flatMap(foldersIn)].filter((folder) =>
    OF_UNITS.every((name) => isFolder(join(folder, name))),
  );
}

function unitsIn(folder: string): { path: string; name: string; hash: string }[] {
  return readdirSync(folder).map((entry) => {
    const [, name = "", hash = ""] = UNIT.exec(entry) ?? [];
    return { path: join(folder, entry), name, hash };
  });
}

/** The hashes of the units whose packages lie outside the worktree, as told by rustc's lists of what it has read. */
function dependenciesIn(profile: string, isOwn: (source: string) => boolean): Set<string> {
  const lists = [join(profile, "deps"), ...foldersIn(join(profile, "build"))]
    .flatMap(unitsIn)
    .filter(({ path }) => path.endsWith(".d") && inspect(path)?.isFile());
  const readsOwn = new Map(
    lists.map(({ path, hash }) => {
      const sources = readFileSync(path, "utf8").match(/^[^#\n].*(?=:$)/gm) ?? [];
      return [hash, sources.length === 0 || sources.some(isOwn)];
    }),
  );
  const units = unitsIn(join(profile, ".fingerprint"));
  const packages = (own: boolean): Set<string> =>
    new Set(units.filter(({ hash }) => readsOwn.get(hash) === own).map(({ name }) => name));
  const [own, others] = [packages(true), packages(false)];
  return new Set(units.filter(({ name }) => others.has(name) && !own.has(name)).map(({ hash }) => hash));
}

/** Programs may see the worktree at another path, which also ends with the slot's name and `tree`. */
function ownSourceTest(root: string): (source: string) => boolean {
  const worktree = join(basename(join(root, "..")), basename(root));
  const isGenerated = (source: string): boolean =>
    /\/build\/[^/]+-[0-9a-f]{16}\/out\/(?!.*\.\.)/.test(source);
  return (source) => !isAbsolute(source) || (source.includes(worktree) && !isGenerated(source));
}

export function countDependencies(root: string, targets: readonly string[]): number {
  const counts = targets
    .flatMap(profileFolders)
    .map((each) => dependenciesIn(each, ownSourceTest(root)).size);
  return counts.reduce((sum, count) => sum + count, 0);
}

/** Removes all that was built from the project's files, and gives the paths of what may be kept. */
export async function pruneTarget(root: string, target: string): Promise<string[]> {
  const profiles = profileFolders(target);
  for (const profile of profiles) {
    const kept = dependenciesIn(profile, ownSourceTest(root));
    for (const { path, hash } of unitsIn(join(profile, "build")))
      if (kept.has(hash) && (await wasWrittenLater(path))) kept.delete(hash);
    for (const { path, hash } of OF_UNITS.flatMap((name) => unitsIn(join(profile, name))))
      if (!kept.has(hash)) await removeTree(path);
  }
  const folders = profiles.flatMap((profile) =>
    [...OF_UNITS, "incremental"].map((name) => join(profile, name)),
  );
  // Cargo writes the tag, by which other tools skip `target`, only when it makes that folder.
  const notes = ["CACHEDIR.TAG", ".rustc_info.json"].map((name) => join(target, name));
  return [...folders.filter(isFolder), ...notes.filter((path) => inspect(path)?.isFile())];
}

/** Cargo writes `root-output` when a build script has ended. Some crates lend their folder to the project's scripts. */
async function wasWrittenLater(unit: string): Promise<boolean> {
  const [ended, out] = [join(unit, "root-output"), join(unit, "out")];
  if (!isFolder(out)) return false;
  return !inspect(ended)?.isFile() || (await touchedSince(ended, [out])).length > 0;
}
