import type { Blob } from "../base/git/blobs.ts";
import type { GitTarget } from "../base/git/run.ts";
import type { Unsearched } from "./results.ts";

export type Entry =
  | ({ kind: "file" } & Blob)
  | { kind: "symlink"; target: string }
  | { kind: "folder" | "submodule" | "absent" }
  /** Tracked, but a partial clone has not fetched it or a sparse checkout leaves it off the disk. */
  | { kind: "unavailable"; reason: string };

/** The files of one commit, or of the work tree. Knows nothing of protected paths. */
export interface Files {
  /** Where git commands about these files run. */
  git: GitTarget;
  /** The arguments that make `git grep` or `git blame` look at them. */
  revision: string[];
  /** Never follows a link. */
  entry(path: string): Promise<Entry>;
  /** The path of every file in a folder and below it, in git's order. */
  list(folder: string): AsyncIterable<string>;
  /** The submodules in a folder and below it, and the files that a sparse checkout leaves off the disk. */
  gaps(folder: string): Promise<Unsearched[]>;
}
