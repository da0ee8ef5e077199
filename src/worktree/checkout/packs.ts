import { MODE } from "../../base/tree.ts";
import { gitText, runGit } from "../../base/git/run.ts";
import type { OwnGit } from "./git-dir.ts";

// Each function writes one pack, whose file name begins with `prefix`.

export interface Packer {
  git: OwnGit;
  isWithheld: (path: string) => boolean;
}

type Entry = [mode: string, id: string, path: string];

/** Commits and tags, and no file's content. */
export async function packCommits(
  git: OwnGit,
  revisions: readonly string[],
  withTrees: boolean,
  prefix: string,
): Promise<void> {
  const filter = `--filter=${withTrees ? "blob:none" : "tree:0"}`;
  const args = ["rev-list", "--objects", "--no-object-names", filter, "--missing=allow-any", "--stdin"];
  await pack(git, await gitText(git, args, { input: `${revisions.join("\n")}\n` }), prefix);
}

/** The trees and files of one commit. A partial clone may lack some. */
export async function packFiles(packer: Packer, commit: string, prefix: string): Promise<void> {
  const { git } = packer;
  const listing = await gitText(git, ["ls-tree", "-r", "-t", "-z", commit]);
  const ids = visible(packer, listing.matchAll(/(\d+) \w+ (\w+)\t([^\0]*)\0/g));
  const input = `${[`${commit}^{tree}`, ...ids].join("\n")}\n`;
  const found = await gitText(git, ["cat-file", "--batch-check=%(objectname)", "--buffer"], { input });
  await pack(git, found.replace(/^.* missing$\n?/gm, "").trim(), prefix);
}

/** This pack serves one revision in one worktree, whose files are not flushed either. */
export function packObjects(git: OwnGit, ids: readonly string[], prefix: string): Promise<void> {
  return pack(git, ids.join("\n"), prefix, ["core.fsync=none"]);
}

/** Trees stay whole, so that every commit keeps its id. */
export function visible({ isWithheld }: Packer, entries: Iterable<RegExpExecArray>): string[] {
  return Array.from(entries, (match) => match.slice(1) as Entry)
    .filter(([mode, , path]) => mode.endsWith(MODE.folder) || (mode !== MODE.submodule && !isWithheld(path)))
    .map(([, id]) => id);
}

/** A pack that is not thin holds the base of each of its deltas, so nothing of another object gets into it. */
async function pack(git: OwnGit, ids: string, prefix: string, config: string[] = []): Promise<void> {
  if (ids === "") return;
  await runGit(git, ["pack-objects", "-q", "--window=0", "--delta-base-offset", prefix], {
    input: `${ids}\n`,
    config: ["pack.compression=1", "pack.writeReverseIndex=false", ...config],
  });
}
