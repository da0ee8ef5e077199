import { lstatSync, readdirSync, type Stats } from "node:fs";
import { join, relative, sep } from "node:path";
import { PatchgateError } from "../../base/errors.ts";
import { parentFolders } from "../../base/paths.ts";
import { MODE } from "../../base/tree.ts";
import { stepsIn, type Proposal, type WrittenFile } from "../../base/db/proposals.ts";
import { destinationOf, fatesOf } from "../../patch/steps/rearrangement.ts";
import { bytesIn, sharedNames } from "./disk.ts";
import type { Replaced } from "./replaced.ts";
import type { Survey } from "./targets.ts";

// What a write does about a proposal's owner steps. To the journal a move is a removal and a creation.

/** A write holds its files in memory, and REVERT's copy of one that is not its blob goes into the database. */
const MAX_STEP_BYTES = 256 * 2 ** 20;

/** Refuses steps whose files are too large to write at once. It reads none of them. */
export function limitStepBytes(root: string, proposal: Pick<Proposal, "steps">): void {
  const sizes = stepsIn(proposal).map(({ path }) => statsOf(root, path)?.size ?? 0);
  const bytes = sizes.reduce((sum, size) => sum + size, 0);
  if (bytes <= MAX_STEP_BYTES) return;
  throw new PatchgateError(
    "LIMIT_EXCEEDED",
    `The files of its steps come to ${bytes} bytes, and the limit is ${MAX_STEP_BYTES / 2 ** 20} MiB.`,
    "Split it into several changes, or leave the large files to the owner.",
    { limit: "step_bytes", max: MAX_STEP_BYTES, actual: bytes },
  );
}

/** How many of the steps a person has yet to agree to. Those of the applied revision that still stand on disk are done. */
export function countNewSteps(proposal: Proposal, replaced: Replaced | undefined, survey: Survey): number {
  const done = new Set(stepsIn(replaced?.applied).map((step) => JSON.stringify(step)));
  const stands = (path: string): boolean => survey.written.has(path) || survey.inherited.has(path);
  return stepsIn(proposal).filter((step) => !done.has(JSON.stringify(step)) || !stands(step.path)).length;
}

/** A file on disk, and the blob and mode that it stands for. */
export interface Present {
  path: string;
  oid: string;
  mode: string;
}

/** Where each file that either revision moves lies now, by the path that it is to have. */
export function findSources(
  proposal: Proposal,
  replaced: Replaced | undefined,
  { disk, written, inherited }: Survey,
  present: ReadonlyMap<string, Present>,
): Map<string, Present> {
  const [own, applied] = [fatesOf(stepsIn(proposal)), fatesOf(stepsIn(replaced?.applied))];
  const sources = new Map<string, Present>();
  for (const origin of new Set([...own.keys(), ...applied.keys()])) {
    const [to, moved] = [destinationOf(own, origin), destinationOf(applied, origin)];
    const isAtOrigin = !inherited.has(origin) && !written.has(origin);
    const place = moved !== null && inherited.has(moved) ? moved : isAtOrigin ? origin : undefined;
    const source = place !== undefined && bytesIn(disk, place) ? present.get(place) : undefined;
    if (to !== null && source && !written.has(to)) sources.set(to, source);
  }
  return sources;
}

export function permissionsOf(root: string, path: string): number | undefined {
  const stats = statsOf(root, path);
  return stats?.isFile() ? stats.mode & 0o7777 : undefined;
}

/** As git does it: whoever may read an executable file may run it. */
export function withMode(permissions: number, mode: string): number {
  return mode === MODE.executable ? permissions | ((permissions & 0o444) >> 2) : permissions & ~0o111;
}

/** What keeps a folder from giving way to one of the files that are to exist: everything in it that the write does not remove. */
export function strayFiles(root: string, files: readonly WrittenFile[], side: "before" | "after"): string[] {
  const paths = files.map(({ path }) => path);
  const shared = sharedNames(paths);
  const ours = new Set(paths.flatMap((path) => [...parentFolders(path), path]));
  return files.flatMap((file) => {
    if (
      file[side] === null ||
      shared.get(file.path) !== file.path ||
      !statsOf(root, file.path)?.isDirectory()
    )
      return [];
    const names = readdirSync(join(root, file.path), { recursive: true, encoding: "utf8" });
    const found = names.map((name) => relative(root, join(root, file.path, name)).replaceAll(sep, "/"));
    return found.filter((path) => !ours.has(path));
  });
}

function statsOf(root: string, path: string): Stats | undefined {
  try {
    return lstatSync(join(root, path));
  } catch {
    // It is absent, or a file stands where it needs a folder.
    return undefined;
  }
}
