import { lstatSync } from "node:fs";
import { join } from "node:path";
import { MODE } from "../../base/tree.ts";
import type { Database } from "../../base/db/database.ts";
import { footprints } from "../../base/db/footprints.ts";
import type { Proposal, ProposalFile } from "../../base/db/proposals.ts";
import type { Repository } from "../../base/git/repository.ts";
import { gitText } from "../../base/git/run.ts";
import { skippedPaths } from "../../base/git/status.ts";
import { bytesIn, differingPaths, readTargets, type OnDisk } from "./disk.ts";
import type { Replaced } from "./replaced.ts";

export function pathsOf(files: readonly { path: string }[]): string[] {
  return files.map(({ path }) => path);
}

export function readProposalTargets(
  repository: Repository,
  files: readonly ProposalFile[],
): Map<string, OnDisk> {
  return readTargets(repository.root, pathsOf(files));
}

/** The targets that do not hold the proposal's content. */
export function editedSinceApply(
  db: Database,
  repository: Repository,
  { task_id, files }: Pick<Proposal, "task_id" | "files">,
  disk = readProposalTargets(repository, files),
): Promise<string[]> {
  const written = new Map(footprints.first(db, { task_id })?.files.map((file) => [file.path, file.written]));
  const expected = files.map(({ path, after }) => ({ path, oid: after, digest: written.get(path) }));
  return differingPaths(repository, disk, expected);
}

/** The targets that do not hold what the proposal starts from. A file that a sparse checkout leaves out does hold it. */
export async function awayFromStart(
  repository: Repository,
  files: readonly ProposalFile[],
  disk = readProposalTargets(repository, files),
): Promise<string[]> {
  const expected = files.map(({ path, before }) => ({ path, oid: before }));
  const differing = await differingPaths(repository, disk, expected);
  if (!differing.some((path) => disk.get(path) === null)) return differing;
  const skipped = await skippedPaths(repository);
  return differing.filter((path) => disk.get(path) !== null || !skipped.has(path));
}

/** The targets whose executable bit is not the proposal's, where git heeds that bit. */
export async function changedModes(
  repository: Repository,
  files: readonly ProposalFile[],
  disk: ReadonlyMap<string, OnDisk>,
): Promise<string[]> {
  const isExecutable = (path: string): boolean => (lstatSync(join(repository.root, path)).mode & 0o100) !== 0;
  const changed = files.filter(
    ({ path, mode }) => bytesIn(disk, path) && isExecutable(path) !== (mode === MODE.executable),
  );
  if (changed.length === 0) return [];
  const heeded = await gitText(repository, ["config", "--type=bool", "--default=true", "core.fileMode"]);
  return heeded === "true" ? pathsOf(changed) : [];
}

/** What an APPLY finds in the proposal's files, and in those of the applied proposal that it replaces. */
export interface Survey {
  disk: Map<string, OnDisk>;
  /** They hold the proposal's content already. */
  written: Set<string>;
  /** They hold the replaced proposal's content. */
  inherited: Set<string>;
  /** The replaced proposal's files that this one leaves out. */
  dropped: ProposalFile[];
  /** They hold something else, which must not be overwritten. */
  dirty: string[];
}

export async function surveyTargets(
  db: Database,
  repository: Repository,
  proposal: Pick<Proposal, "task_id" | "files">,
  replaced: Replaced | undefined,
): Promise<Survey> {
  const own = new Set(pathsOf(proposal.files));
  const dropped = replaced?.files.filter(({ path }) => !own.has(path)) ?? [];
  const all = [...proposal.files, ...dropped];
  const disk = readProposalTargets(repository, all);
  const away = new Set(await awayFromStart(repository, all, disk));

  async function holding(candidate: Pick<Proposal, "task_id" | "files"> | undefined): Promise<Set<string>> {
    const files = candidate?.files.filter(({ path }) => away.has(path)) ?? [];
    if (!candidate || files.length === 0) return new Set();
    const edited = new Set(await editedSinceApply(db, repository, { ...candidate, files }, disk));
    return new Set(pathsOf(files).filter((path) => !edited.has(path)));
  }
  const written = await holding(proposal);
  const inherited = await holding(replaced && { task_id: replaced.applied.task_id, files: replaced.files });
  const foreign = [...away].filter((path) => !written.has(path) && !inherited.has(path));
  const dirty = [
    ...new Set([...foreign, ...(replaced?.stuck ?? []), ...(await changedModes(repository, all, disk))]),
  ];
  return { disk, written, inherited, dropped, dirty };
}
