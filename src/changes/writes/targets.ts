import { lstatSync } from "node:fs";
import { join } from "node:path";
import { MODE } from "../../base/tree.ts";
import type { Database } from "../../base/db/database.ts";
import { footprints } from "../../base/db/footprints.ts";
import {
  oldModeOf,
  stepsIn,
  writtenFiles,
  type Proposal,
  type WrittenFile,
} from "../../base/db/proposals.ts";
import type { Repository } from "../../base/git/repository.ts";
import { gitText } from "../../base/git/run.ts";
import { skippedPaths } from "../../base/git/status.ts";
import { bytesIn, differingPaths, readTargets, type OnDisk } from "./disk.ts";
import type { Replaced } from "./replaced.ts";
import { strayFiles } from "./steps.ts";

export function pathsOf(files: readonly { path: string }[]): string[] {
  return files.map(({ path }) => path);
}

export function readProposalTargets(
  repository: Repository,
  files: readonly WrittenFile[],
): Map<string, OnDisk> {
  return readTargets(repository.root, pathsOf(files));
}

/** A proposal, or some files in place of its own. */
type Subject = Pick<Proposal, "task_id"> & (Pick<Proposal, "files" | "steps"> | { files: WrittenFile[] });

/** The targets that do not hold the proposal's content, or lack the mode that it gives them. */
export async function editedSinceApply(
  db: Database,
  repository: Repository,
  subject: Subject,
  read?: ReadonlyMap<string, OnDisk>,
): Promise<string[]> {
  const files = "steps" in subject ? writtenFiles(subject) : subject.files;
  const disk = read ?? readProposalTargets(repository, files);
  const traces = footprints.first(db, { task_id: subject.task_id })?.files;
  const written = new Map(traces?.map((file) => [file.path, file.written]));
  const expected = files.map(({ path, after }) => ({ path, oid: after, digest: written.get(path) }));
  const modes = await changedModes(
    repository,
    files.filter(({ old_mode }) => old_mode),
    disk,
  );
  return [...new Set([...(await differingPaths(repository, disk, expected)), ...modes])];
}

/** The same, and also the files whose mode the proposal left alone and the owner has changed. */
export async function touchedSinceApply(
  db: Database,
  repository: Repository,
  subject: Pick<Proposal, "task_id"> & { files: WrittenFile[] },
  disk = readProposalTargets(repository, subject.files),
): Promise<Set<string>> {
  return new Set([
    ...(await editedSinceApply(db, repository, subject, disk)),
    ...(await changedModes(repository, subject.files, disk)),
  ]);
}

/** The targets that do not hold what the proposal starts from. A file that a sparse checkout leaves out does hold it. */
export async function awayFromStart(
  repository: Repository,
  files: readonly WrittenFile[],
  disk = readProposalTargets(repository, files),
): Promise<string[]> {
  const expected = files.map(({ path, before }) => ({ path, oid: before }));
  const oldModes = files.flatMap(({ path, old_mode }) => (old_mode ? [{ path, mode: old_mode }] : []));
  const differing = [
    ...new Set([
      ...(await differingPaths(repository, disk, expected)),
      ...(await changedModes(repository, oldModes, disk)),
    ]),
  ];
  if (!differing.some((path) => disk.get(path) === null)) return differing;
  const skipped = await skippedPaths(repository);
  return differing.filter((path) => disk.get(path) !== null || !skipped.has(path));
}

/** The files whose executable bit is not that of their mode, where git heeds that bit. */
export async function changedModes(
  repository: Repository,
  files: readonly Pick<WrittenFile, "path" | "mode">[],
  disk: ReadonlyMap<string, OnDisk>,
): Promise<string[]> {
  const isExecutable = (path: string): boolean => (lstatSync(join(repository.root, path)).mode & 0o100) !== 0;
  const changed = files.filter(
    ({ path, mode }) => bytesIn(disk, path) && isExecutable(path) !== (mode === MODE.executable),
  );
  return changed.length > 0 && (await heedsModes(repository)) ? pathsOf(changed) : [];
}

/** Git for Windows, for one, takes no executable bit from the disk. */
export async function heedsModes(repository: Repository): Promise<boolean> {
  return (await gitText(repository, ["config", "--type=bool", "--default=true", "core.fileMode"])) === "true";
}

/** What an APPLY finds in the proposal's files, and in those of the applied proposal that it replaces. */
export interface Survey {
  disk: Map<string, OnDisk>;
  /** They hold the proposal's content already. */
  written: Set<string>;
  /** They hold the replaced proposal's content. */
  inherited: Set<string>;
  /** The replaced proposal's files that this one leaves out. */
  dropped: WrittenFile[];
  /** They hold something else, which must not be overwritten. */
  dirty: string[];
}

export async function surveyTargets(
  db: Database,
  repository: Repository,
  proposal: Pick<Proposal, "task_id" | "files" | "steps">,
  replaced: Replaced | undefined,
): Promise<Survey> {
  const files = writtenFiles(proposal);
  const own = new Set(pathsOf(files));
  const dropped = replaced?.files.filter(({ path }) => !own.has(path)) ?? [];
  const all = [...files, ...dropped];
  const disk = readProposalTargets(repository, all);
  const modeChanged = replaced?.files.filter(({ path, old_mode }) => old_mode && own.has(path)) ?? [];
  const away = new Set(await awayFromStart(repository, [...all, ...modeChanged], disk));

  /** The files that are as this revision has them, in content and mode. */
  async function holding(task_id: string, wanted: readonly WrittenFile[]): Promise<Set<string>> {
    const changed = wanted.filter(({ path }) => away.has(path));
    if (changed.length === 0) return new Set();
    const edited = await touchedSinceApply(db, repository, { task_id, files: changed }, disk);
    return new Set(pathsOf(changed).filter((path) => !edited.has(path)));
  }
  const written = await holding(proposal.task_id, files);
  const inherited = await holding(replaced?.applied.task_id ?? "", replaced?.files ?? []);
  const foreign = [...away].filter((path) => !written.has(path) && !inherited.has(path));
  const atStart = all.flatMap((file) => (away.has(file.path) ? [] : [{ ...file, mode: oldModeOf(file) }]));
  const restored = dropped.map((file) => ({ ...file, after: file.before }));
  // A file that has left its place but is not at its new one was removed by the owner, and a move would bring it back.
  const removed = stepsIn(proposal).filter(
    ({ path, to }) => to && written.has(path) && !inherited.has(path) && !written.has(to),
  );
  const dirty = new Set([
    ...foreign,
    ...pathsOf(removed),
    ...(replaced?.stuck ?? []),
    ...(await changedModes(repository, atStart, disk)),
    ...strayFiles(repository.root, [...files, ...restored], "after"),
  ]);
  return { disk, written, inherited, dropped, dirty: [...dirty] };
}
