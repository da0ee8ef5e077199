import { randomUUID } from "node:crypto";
import {
  copyFileSync,
  existsSync,
  mkdirSync,
  rmSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { PrivateStore } from "../../base/git/private-store.ts";
import type { GitTarget } from "../../base/git/run.ts";
import { readIfPresent } from "../files.ts";
import { filtersInCheckout } from "./filters.ts";
import type { GitConfig, Source } from "./source.ts";

export const UNBORN_HEAD = "ref: refs/heads/main";

/** Writes the few files that make a folder a git dir. That takes far less time than starting `git init`. */
export function writeGitDir(
  gitDir: string,
  source: Source,
  { head, borrows, config }: { head: string; borrows?: string; config: GitConfig },
): void {
  for (const folder of ["objects/info", "refs", "info"]) mkdirSync(join(gitDir, folder), { recursive: true });
  const format: GitConfig =
    source.repository.objectFormat === "sha1"
      ? { "core.repositoryformatversion": "0" }
      : { "core.repositoryformatversion": "1", "extensions.objectformat": "sha256" };
  const files = {
    ...source.files,
    HEAD: `${head}\n`,
    config: formatConfig({ ...format, "core.bare": "false", ...source.config, ...config }),
    "objects/info/alternates": borrows && `${borrows}\n`,
  };
  for (const [path, content] of Object.entries<string | Buffer | undefined>(files)) {
    const file = join(gitDir, path);
    if (content === undefined) rmSync(file, { force: true });
    // ext4 starts to flush a file that is overwritten, which costs far more than reading it.
    else if (!readIfPresent(file)?.equals(Buffer.from(content))) writeFileSync(file, content);
  }
}

function formatConfig(config: GitConfig): string {
  const quote = (text: string): string => `"${text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
  return Object.entries(config)
    .map(([key, value]) => {
      const [section, ...subsection] = key.split(".");
      const name = subsection.pop();
      const header = subsection.length > 0 ? `${section} ${quote(subsection.join("."))}` : section;
      return `[${header}]\n\t${name} = ${quote(value)}\n`;
    })
    .join("");
}

/** The user's global configuration still applies, so whatever in it could make git miss a change is pinned. */
const OWN_CONFIG: GitConfig = {
  "core.trustctime": "true",
  "core.checkstat": "default",
  "core.ignorestat": "false",
  "core.untrackedcache": "false",
  "core.splitindex": "false",
  "core.safecrlf": "false",
  "index.sparse": "false",
  "sparse.expectfilesoutsideofpatterns": "false",
  "submodule.recurse": "false",
};

export interface OwnGit extends GitTarget {
  gitDir: string;
  workTree: string;
  /** For the top level, whose objects are the private store's. */
  store?: PrivateStore;
}

/** A git dir for our own calls. It lies outside the files, where nothing that runs among them is led to it. */
export function openOwnGit(
  gitDir: string,
  workTree: string,
  source: Source,
  { objects, lfsStorage }: { objects?: string; lfsStorage: string },
): OwnGit {
  const filters = filtersInCheckout(source);
  writeGitDir(gitDir, source, {
    head: UNBORN_HEAD,
    borrows: join(source.repository.commonDir, "objects"),
    config: { ...OWN_CONFIG, ...filters.config, "lfs.storage": lfsStorage },
  });
  // The git-crypt filter looks for its keys in the git dir.
  const keys = join(source.repository.gitDir, "git-crypt");
  if (existsSync(keys) && !existsSync(join(gitDir, "git-crypt")))
    symlinkSync(keys, join(gitDir, "git-crypt"), "junction");
  const env = { ...filters.env, ...(objects && { GIT_OBJECT_DIRECTORY: objects }) };
  return { cwd: workTree, gitDir, workTree, env };
}

/** The copy keeps the time, since git compares by content only those files that are no older than the index. */
export function copyIndex(fromGitDir: string, to: string): void {
  const from = join(fromGitDir, "index");
  if (!existsSync(from)) return;
  const seconds = Math.floor(statSync(from).mtimeMs / 1000);
  copyFileSync(from, to);
  utimesSync(to, seconds, seconds);
}

/** Runs `use` on a copy of the index. */
export async function withScratchIndex<T>(
  git: OwnGit,
  use: (git: OwnGit, index: string) => Promise<T>,
): Promise<T> {
  const index = join(git.gitDir, `index-${randomUUID()}`);
  copyIndex(git.gitDir, index);
  try {
    return await use({ ...git, env: { ...git.env, GIT_INDEX_FILE: index } }, index);
  } finally {
    rmSync(index, { force: true });
  }
}

/** For a comparison of two trees, before which git would read the whole index for nothing. */
export function withoutIndex(git: OwnGit): OwnGit {
  return { ...git, env: { ...git.env, GIT_INDEX_FILE: join(git.gitDir, "no-index") } };
}

/** For a question about objects alone. The store's git can be kept for the next, since it holds nothing of the worktree. */
export function readerOf(git: OwnGit): GitTarget {
  return git.store ?? withoutIndex(git);
}

/** Makes git go by the files' metadata alone, until it next writes this index. */
export function postdateIndex(index: string): void {
  const tomorrow = Date.now() / 1000 + 86_400;
  if (existsSync(index)) utimesSync(index, tomorrow, tomorrow);
}

const SECOND_AND_A_TICK_MS = 1020;

/**
 * Git reads any file that was written in the same second as the index, to compare its content. This dates the
 * index to the next second, once that has begun, so that git goes by metadata and still sees every later write.
 */
export async function settleIndex(index: string): Promise<void> {
  await sleep(SECOND_AND_A_TICK_MS - (Date.now() % 1000));
  utimesSync(index, new Date(), new Date());
}

export function nulTerminated(paths: readonly string[]): string {
  return paths.map((path) => `${path}\0`).join("");
}
