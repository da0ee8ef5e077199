import { existsSync } from "node:fs";
import { join } from "node:path";
import { parentFolders } from "../../base/paths.ts";
import type { Database } from "../../base/db/database.ts";
import type { FileFootprint } from "../../base/db/footprints.ts";
import type { Proposal } from "../../base/db/proposals.ts";
import { openObjects } from "../../base/git/objects.ts";
import { objectId, type PrivateStore } from "../../base/git/private-store.ts";
import { uncommittedPaths } from "./checks.ts";
import { digestOf } from "./disk.ts";
import { byPath, footprintFor, readFootprint, restorations, type SavedFootprint } from "./footprint.ts";
import { keepHiddenLines, type Versions } from "./hidden-lines.ts";
import type { FilePlan } from "./journal/replace.ts";
import type { Replacement } from "./journal/swap.ts";
import { planReplacements, type Planned } from "./plan.ts";
import type { Replaced } from "./replaced.ts";
import type { Survey } from "./targets.ts";

interface Findings {
  proposal: Proposal;
  replaced: Replaced | undefined;
  survey: Survey;
  checkedOut: ReadonlyMap<string, Buffer>;
  scratch: string;
}

/** The files that an APPLY writes, and the footprint by which REVERT goes back to before it and what it replaces. */
export async function planApply(
  db: Database,
  store: PrivateStore,
  { proposal, replaced, survey, checkedOut, scratch }: Findings,
): Promise<FilePlan> {
  const { repository } = store;
  const { task_id, state, files } = proposal;
  const { disk, written, inherited } = survey;
  // `git restore` and `git reset` leave the added files of an earlier APPLY.
  const earlier = readFootprint(db, state === "applied" || state === "committed" ? task_id : undefined);
  const ancestor = byPath(replaced && (await footprintFor(db, store, replaced.applied, replaced.files)));
  const uncommitted = new Set(uncommittedPaths(proposal));

  function originalOf({ path, from, file }: Planned): FileFootprint["original"] {
    if (inherited.has(path)) return ancestor.originals.get(path);
    if (written.has(path) && earlier.originals.has(path)) return earlier.originals.get(path);
    const isInHistory = from && !uncommitted.has(path) && objectId(repository, "blob", from) === file.before;
    return isInHistory ? undefined : (from?.toString("base64") ?? null);
  }

  const planned = await planReplacements(store, files, disk, checkedOut);
  const missing = [...new Set(files.flatMap(({ path }) => parentFolders(path)))].filter(
    (folder) => !existsSync(join(repository.root, folder)),
  );
  const folders = [...new Set([...earlier.folders, ...ancestor.folders, ...missing])].toSorted();
  const versions = new Map<string, Versions>(
    files.map(({ path, mode, before, after }) => [path, { mode, from: before, to: after }]),
  );
  for (const { path, mode, before, after } of replaced?.files ?? []) {
    if (inherited.has(path)) versions.set(path, { mode, from: after, to: versions.get(path)?.to ?? before });
  }
  const replacements = await keepHiddenLines(
    store,
    scratch,
    [...planned.filter(({ path }) => !written.has(path)), ...(await undoDropped(store, survey, ancestor))],
    versions,
  );
  const bytes = new Map(replacements.map(({ path, to }) => [path, to]));
  const traces = planned.map((plan) => ({
    path: plan.path,
    written: digestOf(bytes.get(plan.path) ?? plan.from ?? plan.to),
    original: originalOf(plan),
  }));
  return {
    replacements,
    folders,
    uncommitted,
    footprint: { task_id, files: traces, folders },
  };
}

async function undoDropped(
  store: PrivateStore,
  { dropped, inherited, disk }: Survey,
  footprint: SavedFootprint,
): Promise<Replacement[]> {
  const files = dropped.filter(({ path }) => inherited.has(path));
  if (files.length === 0) return [];
  using objects = openObjects(store);
  return await restorations(objects, files, footprint, disk);
}
