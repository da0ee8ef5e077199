import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { isImageName, keptImageFile } from "../base/images.ts";
import { MAX_PATCH_FILES } from "../base/limits.ts";
import { plural } from "../base/text.ts";
import type { CommandSpec, JobData } from "../base/db/command-spec.ts";
import { changedBetween } from "../base/git/diff.ts";
import type { PrivateStore } from "../base/git/private-store.ts";
import type { HostedRun } from "../runs/host.ts";
import { inspect } from "../worktree/files.ts";
import { readInside } from "../worktree/in-use.ts";
import type { Guest, Place } from "./live/sandbox.ts";
import { recentFiles, wasWrittenSince } from "./recent-files.ts";

/** What a command has left in its worktree. */
export type Aftermath = Pick<JobData, "tree" | "changed" | "images" | "left_out" | "notes">;

interface Ended extends Place {
  run: HostedRun;
  store: PrivateStore;
  spec: CommandSpec;
  guest: Guest;
}

/** More than this is not written into the store unasked. */
const MAX_UNPROPOSED_BYTES = 32 * 1024 * 1024;
const MAX_IMAGES = 12;
const MAX_IMAGE_BYTES = 16 * 1024 * 1024;
const MAX_LEFT_OUT = 50;
/** More than this in one prepared folder is an install, and only the folder is named. */
const MAX_NAMED_EDITS = 8;

/** Tools keep their caches among the packages. */
const CACHE =
  /^(\.cache|\.vite(st|-temp)?|\.tmp|__pycache__|\.package-lock\.json|\.yarn-integrity|\.modules\.yaml)$/;

const DISTURBANCES = {
  revision: "Another revision's files arrived while it ran.",
  reset:
    "Edits to tracked files were undone while it ran, because another command started. With propose they stay.",
};

export async function lookAtAftermath(ended: Ended, isLast: boolean): Promise<Aftermath> {
  const { store, spec, guest, worktree, instance } = ended;
  const since = guest.startedAt ?? 0;
  const root = worktree.path;
  const remark = await instance.warm?.collect();
  const { modified, added: all, outputs } = await worktree.survey(isLast);
  // Beside other commands, new files are not removed, so some may be older than this one.
  const added = guest.hadCompany ? all.filter((path) => wasWrittenSince(root, path, since)) : all;
  const paths = [...modified, ...added];
  const notes = remark === undefined ? [] : [remark];
  const images = keepImages(ended, [...paths, ...outputs], since);
  const left_out = spec.propose ? editsToPrepared(ended, since) : [];
  if (guest.disturbedBy) notes.push(DISTURBANCES[guest.disturbedBy]);
  if (paths.length === 0 || guest.disturbedBy) return { images, left_out, notes };

  const bytes = paths.reduce((sum, path) => sum + (inspect(join(root, path))?.size ?? 0), 0);
  if (!spec.propose && (bytes > MAX_UNPROPOSED_BYTES || paths.length > MAX_PATCH_FILES)) {
    notes.push(
      `It changed or added ${plural(paths.length, "file")}, too much to keep. Have git ignore what is built.`,
    );
    return { images, left_out, notes };
  }
  const tree =
    guest.hadCompany || !isLast
      ? await worktree.capturePaths(paths.filter((path) => !path.endsWith("/")))
      : await worktree.files.capture();
  const changed = await changedBetween(store, spec.commit, tree);
  if (guest.hadCompany && spec.propose && changed.length > 0)
    notes.push(
      "Another command ran in the same worktree meanwhile. What that changed is in the proposal too.",
    );
  // A screenshot is for looking at, and no proposal can hold it.
  const isWorthProposing = spec.propose || changed.some((path) => !images.includes(path));
  return { ...(isWorthProposing && changed.length > 0 && { tree, changed }), images, left_out, notes };
}

/** The next command may remove or overwrite a screenshot, so each is copied. */
function keepImages({ run, worktree }: Ended, paths: readonly string[], since: number): string[] {
  const skips = (name: string, isFolder: boolean): boolean =>
    isFolder ? name === "node_modules" || name === ".git" : !isImageName(name);
  const kept: string[] = [];
  for (const path of recentFiles(worktree.path, paths, { since, skips, maxEntries: 3000 }).filter(
    isImageName,
  )) {
    const content = kept.length < MAX_IMAGES && readInside(worktree.path, path, MAX_IMAGE_BYTES)?.content;
    if (!content) continue;
    const file = keptImageFile(run.context.stateDir, run.taskId, kept.push(path) - 1);
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    writeFileSync(file, content);
  }
  return kept;
}

function editsToPrepared({ worktree }: Ended, since: number): NonNullable<JobData["left_out"]> {
  const search = { since, skips: (name: string) => CACHE.test(name), maxEntries: 500_000 };
  const paths = worktree.made.flatMap((made) => {
    const files = recentFiles(worktree.path, [made], search);
    return files.length > MAX_NAMED_EDITS ? [made] : files;
  });
  return paths.slice(0, MAX_LEFT_OUT).map((path) => ({ path, rule: "made_by_preparation" }));
}
