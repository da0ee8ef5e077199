import type { OwnerStep } from "../../base/schemas/owner-step.ts";
import { blobAt, MODE, type Change, type TreeEntry, type TreeView } from "../../base/tree.ts";
import { collisions, obstacle } from "../collisions.ts";
import { limitFileCount } from "../limits.ts";
import type { PathRules } from "../path-rules.ts";
import { modeProblems, pathProblems } from "../policy.ts";
import type { Problem } from "../problems.ts";
import { EditedTree } from "./edited-tree.ts";

/** Where each file goes, by its path before. Null deletes it. */
export type Fates = ReadonlyMap<string, string | null>;

/** What any number of owner steps come to, file by file and with no order among them. */
export interface Rearrangement {
  fates: Fates;
  /** By the path afterwards. One of them may be a file that the patch is yet to add. */
  executables: ReadonlySet<string>;
}

export const NO_STEPS: Rearrangement = { fates: new Map(), executables: new Set() };

export interface Rearranged {
  tree: TreeView;
  /** From the given tree to the new one. */
  changes: Change[];
  problems: Problem[];
}

/** Carries out a rearrangement in memory. This function owns the rules of what a step may do. */
export async function rearrange(
  { fates, executables }: Rearrangement,
  before: TreeView,
  rules: PathRules,
): Promise<Rearranged> {
  if (fates.size + executables.size === 0) return { tree: before, changes: [], problems: [] };
  limitFileCount(new Set([...[...fates].map(([path, to]) => to ?? path), ...executables]).size);
  const tree = new EditedTree(before);
  const problems: Problem[] = [];
  const changes = new Map<string, Change>();
  const arriving: [to: string, origin: string, entry: TreeEntry][] = [];

  for (const [path, to] of fates) {
    const entry = await before.entry(path);
    const refused = [...pathProblems(path, rules), ...fileProblems(path, entry)];
    problems.push(...refused.slice(0, 1));
    if (!entry || refused.length > 0) continue;
    await tree.remove(path);
    changes.set(path, { path, before: entry, after: undefined });
    if (to !== null) arriving.push([to, path, entry]);
  }

  const allowed = arriving.filter(([to]) => pathProblems(to, rules).length === 0);
  problems.push(...arriving.flatMap(([to]) => pathProblems(to, rules)));
  // A file that takes the place of a folder, or the reverse, is found below.
  const clashes = await collisions(
    allowed.map(([to]) => to),
    tree,
  );
  problems.push(...clashes.filter(({ rule }) => rule === "case_collision"));
  for (const [to, origin, entry] of allowed) {
    const blocked = await occupied(to, tree);
    if (blocked) problems.push(blocked);
    else await tree.put(to, { ...entry, origin });
    changes.set(to, { path: to, before: changes.get(to)?.before, after: entry });
  }

  for (const path of executables) {
    const entry = await tree.entry(path);
    const refused = [...pathProblems(path, rules), ...(entry ? fileProblems(path, entry) : [])];
    problems.push(...refused.slice(0, 1));
    if (refused.length > 0 || entry?.mode !== MODE.file) continue;
    const after = { ...entry, mode: MODE.executable };
    await tree.put(path, { ...after, origin: path });
    changes.set(path, { path, before: entry, ...changes.get(path), after });
  }
  return { tree, changes: [...changes.values()], problems };
}

function fileProblems(path: string, entry: TreeEntry | undefined): Problem[] {
  return entry && entry.mode !== MODE.folder ? modeProblems(path, entry.mode, undefined) : [noSuchFile(path)];
}

export function noSuchFile(path: string): Problem {
  return { rule: "missing_file", path, message: "A step names this path, but no such file is tracked." };
}

/** Why no file can be moved to this path. */
export async function occupied(path: string, tree: TreeView): Promise<Problem | undefined> {
  const blocked = await obstacle(path, tree);
  if (blocked || !(await tree.entry(path))) return blocked;
  return {
    rule: "target_exists",
    path,
    message: "A step moves a file here, but one exists. Delete it first.",
  };
}

/**
 * The fates after `first`, a patch, and then `second`. `start` is the tree below all three. Moving or deleting a file
 * that the patch added takes no step, since the owner never had that file.
 */
export async function combine(first: Fates, second: Fates, start: TreeView): Promise<Fates> {
  const fates = new Map(first);
  const origins = originsOf(first);
  for (const [path, to] of second) {
    const origin = origins.get(path) ?? (first.has(path) ? undefined : path);
    if (origin === undefined || (await blobAt(start, origin)) === null) continue;
    if (to === origin) fates.delete(origin);
    else fates.set(origin, to);
  }
  return fates;
}

/** What is left of `all` once `done` are made. Both start from the same tree. */
export function stepsAfter(all: readonly OwnerStep[], done: readonly OwnerStep[]): OwnerStep[] {
  const [wanted, made] = [fatesOf(all), fatesOf(done)];
  const fates = new Map<string, string | null>();
  for (const origin of new Set([...wanted.keys(), ...made.keys()])) {
    const [path, to] = [destinationOf(made, origin), destinationOf(wanted, origin)];
    if (path !== null && path !== to) fates.set(path, to);
  }
  const executables = all.flatMap(({ action, path }) => (action === "make_executable" ? path : []));
  return stepsOf({ fates, executables: new Set(executables) });
}

/** Null if the file is deleted. */
export function destinationOf(fates: Fates, path: string): string | null {
  const fate = fates.get(path);
  return fate === undefined ? path : fate;
}

/** The earlier path of each moved file, by its new one. */
export function originsOf(fates: Fates): Map<string, string> {
  return new Map([...fates].flatMap(([path, to]) => (to === null ? [] : [[to, path]])));
}

/** The paths, and every other that moves tie to one of them. Either all of those change, or none does. */
export function withPartners(fates: Fates, paths: Iterable<string>): Set<string> {
  const origins = originsOf(fates);
  const all = new Set(paths);
  for (const path of all) for (const other of [fates.get(path), origins.get(path)]) if (other) all.add(other);
  return all;
}

/** One step for each file: deletions, then moves, then modes. */
export function stepsOf({ fates, executables }: Rearrangement): OwnerStep[] {
  const sorted = [...fates].toSorted(([a], [b]) => (a < b ? -1 : 1));
  return [
    ...sorted.flatMap(([path, to]): OwnerStep[] => (to === null ? [{ action: "delete", path }] : [])),
    ...sorted.flatMap(([path, to]): OwnerStep[] => (to === null ? [] : [{ action: "move", path, to }])),
    ...[...executables].toSorted().map((path): OwnerStep => ({ action: "make_executable", path })),
  ];
}

/** The fates in a list that `stepsOf` gave. */
export function fatesOf(steps: readonly OwnerStep[]): Fates {
  return new Map(
    steps.flatMap(({ action, path, to }) => (action === "make_executable" ? [] : [[path, to ?? null]])),
  );
}
