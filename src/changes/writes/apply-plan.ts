import { existsSync } from "node:fs";
import { join } from "node:path";
import { parentFolders } from "../../base/paths.ts";
import type { Database } from "../../base/db/database.ts";
import type { FileFootprint } from "../../base/db/footprints.ts";
import { oldModeOf, stepsIn, writtenFiles, type Proposal } from "../../base/db/proposals.ts";
import { openObjects } from "../../base/git/objects.ts";
import { objectId, type PrivateStore } from "../../base/git/private-store.ts";
import { uncommittedPaths } from "./checks.ts";
import { bytesIn, digestOf } from "./disk.ts";
import { byPath, footprintFor, readFootprint, restorations, type SavedFootprint } from "./footprint.ts";
import { keepHiddenLines, type Versions } from "./hidden-lines.ts";
import type { FilePlan } from "./journal/replace.ts";
import type { Replacement } from "./journal/swap.ts";
import { planReplacements } from "./plan.ts";
import type { Replaced } from "./replaced.ts";
import { findSources, permissionsOf, withMode, type Present } from "./steps.ts";
import type { Survey } from "./targets.ts";

interface Findings {
  proposal: Proposal;
  replaced: Replaced | undefined;
  survey: Survey;
  checkedOut: ReadonlyMap<string, Buffer>;
  scratch: string;
}

/** The files that an APPLY writes, and the footprint by which REVERT goes back to before it and what it replaces. */
export async function planApply(db: Database, store: PrivateStore, findings: Findings): Promise<FilePlan> {
  const { proposal, replaced, survey } = findings;
  const { repository } = store;
  const { root } = repository;
  const { task_id, state } = proposal;
  const files = writtenFiles(proposal);
  const { disk, written, inherited } = survey;
  // `git restore` and `git reset` leave the added files of an earlier APPLY.
  const earlier = readFootprint(db, state === "applied" || state === "committed" ? task_id : undefined);
  const ancestor = byPath(replaced && (await footprintFor(db, store, replaced.applied, replaced.files)));
  const uncommitted = new Set(uncommittedPaths(proposal));
  const replacements = await planFiles(store, findings, ancestor);
  const bytes = new Map(replacements.map(({ path, to }) => [path, to]));
  const stepped = new Set(stepsIn(proposal).map(({ path }) => path));

  const traces = files.map(({ path, before }): FileFootprint => {
    const from = bytesIn(disk, path);
    const now = bytes.has(path) ? bytes.get(path) : from;
    const trace = { path, written: now ? digestOf(now) : null };
    const saved = inherited.has(path)
      ? ancestor
      : written.has(path) && earlier.originals.has(path)
        ? earlier
        : undefined;
    const permissions =
      saved?.permissions.get(path) ?? (stepped.has(path) ? permissionsOf(root, path) : undefined);
    if (saved) return { ...trace, original: saved.originals.get(path), permissions };
    const isInHistory = from && !uncommitted.has(path) && objectId(repository, "blob", from) === before;
    return { ...trace, original: isInHistory ? undefined : (from?.toString("base64") ?? null), permissions };
  });
  const parentsOf = (paths: string[]): string[] => [...new Set(paths.flatMap(parentFolders))];
  const missing = parentsOf(files.flatMap(({ path, after }) => (after === null ? [] : path))).filter(
    (folder) => !existsSync(join(root, folder)),
  );
  const folders = [...new Set([...earlier.folders, ...ancestor.folders, ...missing])].toSorted();
  const vacated = parentsOf(files.flatMap(({ path, after }) => (after === null ? path : [])));
  return {
    replacements,
    folders: [...folders, ...vacated],
    uncommitted,
    footprint: { task_id, files: traces, folders },
  };
}

/** A moved file is treated as if it were edited where it lies, and the result is then written to its new path. */
async function planFiles(
  store: PrivateStore,
  { proposal, replaced, survey, checkedOut, scratch }: Findings,
  ancestor: SavedFootprint,
): Promise<Replacement[]> {
  const { root } = store.repository;
  const { disk, written, inherited, dropped } = survey;
  const own = writtenFiles(proposal).filter(({ path }) => !written.has(path));
  const undone = dropped.filter(({ path }) => inherited.has(path));
  const present = new Map<string, Present>();
  for (const file of [...own, ...dropped])
    if (file.before !== null)
      present.set(file.path, { path: file.path, oid: file.before, mode: oldModeOf(file) });
  for (const { path, mode, after } of replaced?.files.filter((file) => inherited.has(file.path)) ?? []) {
    if (after === null) present.delete(path);
    else present.set(path, { path, oid: after, mode });
  }
  const wanted = new Map([
    ...own.map(({ path, mode, after }) => [path, { mode, oid: after }] as const),
    ...undone.map((file) => [file.path, { mode: oldModeOf(file), oid: file.before }] as const),
  ]);
  const sources = new Map(
    [...findSources(proposal, replaced, survey, present)].filter(([to]) => wanted.has(to)),
  );
  const leaving = new Set([...sources.values()].map(({ path }) => path));

  const seen = new Map([
    ...disk,
    ...[...sources].map(([to, { path }]) => [to, bytesIn(disk, path)] as const),
  ]);
  const asEdits = own.map((file) => ({ ...file, before: sources.get(file.path)?.oid ?? file.before }));
  using objects = openObjects(store);
  const planned: Replacement[] = [
    ...(await planReplacements(store, asEdits, seen, checkedOut)),
    ...(await restorations(objects, root, undone, ancestor, disk)),
  ];

  // Each file on disk, with what becomes of its bytes. A move alone keeps them as they are.
  const edits: Replacement[] = [];
  const versions = new Map<string, Versions>();
  const follow = (
    { path, oid, mode }: Present,
    to: Buffer | null,
    toOid: string | null,
    destination = path,
  ): void => {
    edits.push({ path, from: bytesIn(disk, path), to });
    if (oid !== toOid || destination !== path)
      versions.set(path, { mode, from: oid, to: toOid, destination });
  };
  const sourceOf = (path: string): Present | undefined =>
    sources.get(path) ?? (leaving.has(path) ? undefined : present.get(path));
  for (const { path, to } of planned) {
    const [source, here, oid] = [sourceOf(path), present.get(path), wanted.get(path)?.oid ?? null];
    if (source) follow(source, (source.oid === oid && bytesIn(disk, source.path)) || to, oid, path);
    if (here && sources.has(path) && !leaving.has(path)) follow(here, null, null);
  }
  const results = new Map(
    (await keepHiddenLines(store, scratch, edits, versions)).map(({ path, to }) => [path, to]),
  );

  return planned.map(({ path, to, executable, permissions }) => {
    const [source, from, mode] = [sourceOf(path), bytesIn(disk, path), wanted.get(path)?.mode ?? ""];
    if (!source) {
      // A new file takes over the path of one that moves away.
      const left = from ? permissionsOf(root, path) : undefined;
      return { path, from, to, executable, permissions: permissions ?? (left && withMode(left, mode)) };
    }
    const now = source.path !== path || source.mode !== mode ? permissionsOf(root, source.path) : undefined;
    const kept = now !== undefined && source.mode !== mode ? withMode(now, mode) : now;
    return { path, from, to: results.get(source.path) ?? null, executable, permissions: permissions ?? kept };
  });
}
