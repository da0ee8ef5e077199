import { mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Database } from "../../base/db/database.ts";
import { footprints, type FileFootprint, type Footprint } from "../../base/db/footprints.ts";
import { oldModeOf, writtenFiles, type Proposal, type WrittenFile } from "../../base/db/proposals.ts";
import type { Objects } from "../../base/git/objects.ts";
import type { PrivateStore } from "../../base/git/private-store.ts";
import { bytesIn, digestOf, type OnDisk } from "./disk.ts";
import type { Replacement } from "./journal/swap.ts";
import { planReplacements, render } from "./plan.ts";
import { readProposalTargets } from "./targets.ts";
import { MODE } from "../../base/tree.ts";
import { permissionsOf, withMode } from "./steps.ts";

export interface SavedFootprint {
  /** By path. */
  originals: Map<string, FileFootprint["original"]>;
  permissions: Map<string, FileFootprint["permissions"]>;
  folders: string[];
}

/** Empty for a proposal that was never applied, or for none. */
export function readFootprint(db: Database, taskId: string | undefined): SavedFootprint {
  return byPath(taskId === undefined ? undefined : footprints.first(db, { task_id: taskId }));
}

export function byPath(footprint: Omit<Footprint, "task_id"> | undefined): SavedFootprint {
  const { files = [], folders = [] } = footprint ?? {};
  return {
    originals: new Map(files.map(({ path, original }) => [path, original])),
    permissions: new Map(files.map(({ path, permissions }) => [path, permissions])),
    folders,
  };
}

/**
 * The footprint of `files`, which are on disk in place of the applied revision's own. What its APPLY found still holds
 * for a file that starts from the same blob.
 */
export async function footprintFor(
  db: Database,
  store: PrivateStore,
  applied: Proposal,
  files: readonly WrittenFile[],
): Promise<Omit<Footprint, "task_id">> {
  const disk = readProposalTargets(store.repository, files);
  const { originals, permissions, folders } = readFootprint(db, applied.task_id);
  const startedFrom = new Map(writtenFiles(applied).map(({ path, before }) => [path, before]));
  const isAlike = ({ path, before }: WrittenFile): boolean => startedFrom.get(path) === before;
  const alike = traces(files.filter(isAlike), disk, (path) => ({
    original: originals.get(path),
    permissions: permissions.get(path),
  }));
  const others = files.filter((file) => !isAlike(file));
  return {
    files: [...alike, ...(others.length > 0 ? await reconstructFiles(store, others, disk) : [])],
    folders,
  };
}

/** A trace for each of the files that is on disk, or is meant not to be. */
function traces(
  files: readonly WrittenFile[],
  disk: ReadonlyMap<string, OnDisk>,
  earlier: (path: string) => Pick<FileFootprint, "original" | "permissions">,
): FileFootprint[] {
  return files.flatMap(({ path, after }) => {
    const found = bytesIn(disk, path);
    return found || after === null ? [{ path, written: found && digestOf(found), ...earlier(path) }] : [];
  });
}

/** The replacements that give these files the bytes and permissions that they had before the APPLY. */
export function restorations(
  objects: Objects,
  root: string,
  files: readonly WrittenFile[],
  { originals, permissions }: SavedFootprint,
  disk: ReadonlyMap<string, OnDisk>,
): Promise<Replacement[]> {
  async function originalOf({ path, before }: WrittenFile): Promise<Buffer | null> {
    const saved = originals.get(path);
    if (saved !== undefined) return saved === null ? null : Buffer.from(saved, "base64");
    return before === null ? null : objects.blob(before);
  }
  function oldPermissions({ path, old_mode }: WrittenFile): number | undefined {
    const now = old_mode === undefined ? undefined : permissionsOf(root, path);
    return permissions.get(path) ?? (now && old_mode ? withMode(now, old_mode) : undefined);
  }
  return Promise.all(
    files.map(async (file) => ({
      path: file.path,
      from: bytesIn(disk, file.path),
      to: await originalOf(file),
      executable: oldModeOf(file) === MODE.executable,
      permissions: oldPermissions(file),
    })),
  );
}

/** For files that hold their content though no APPLY wrote it. REVERT gets what a checkout would write in their place. */
export async function reconstructFiles(
  store: PrivateStore,
  files: readonly WrittenFile[],
  disk: ReadonlyMap<string, OnDisk>,
): Promise<FileFootprint[]> {
  const undoing = files.flatMap((file) =>
    file.before === null ? [] : [{ ...file, before: file.after, after: file.before }],
  );
  const scratch = mkdtempSync(join(store.home, "render-"));
  try {
    const planned = await planReplacements(store, undoing, disk, await render(store, undoing, scratch));
    const originals = new Map(planned.map(({ path, to }) => [path, to?.toString("base64")]));
    return traces(files, disk, (path) => ({ original: originals.get(path) ?? null }));
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}
