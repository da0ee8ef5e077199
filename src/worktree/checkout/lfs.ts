import { constants, copyFileSync, existsSync, mkdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { nameSome } from "../../base/page.ts";
import { gitFields } from "../../base/git/run.ts";
import { inspect } from "../files.ts";
import { nulTerminated, type OwnGit } from "./git-dir.ts";
import { PATHSPEC_MAGIC } from "../pathspecs.ts";
import { WorktreeUnavailable } from "../unavailable.ts";
import type { Source } from "./source.ts";
import { writeFiles } from "./write-files.ts";

const POINTER =
  /^version https:\/\/git-lfs\.github\.com\/spec\/v1\s[^]*?^oid sha256:(\w{64})\s+size (\d+)\s*$/m;
const MAX_POINTER_BYTES = 1024;

/** Holds even where LFS was installed with `--skip-smudge`, or `.lfsconfig` excludes files. */
const SMUDGE = {
  "filter.lfs.process": "git-lfs filter-process",
  "filter.lfs.required": "true",
  "lfs.fetchinclude": "",
  "lfs.fetchexclude": "",
};

const OPT_OUT = "or set `worktrees.lfs` to false to run with pointer files";

/** Where the LFS content of the user's uncommitted changes is kept. */
export function uncommittedLfsStorage(home: string): string {
  return join(home, "lfs");
}

export function readPointer(file: string): { oid: string; size: number } | undefined {
  const stats = inspect(file);
  if (!stats?.isFile() || stats.size > MAX_POINTER_BYTES) return undefined;
  const [, oid, size] = POINTER.exec(readFileSync(file, "latin1")) ?? [];
  return oid === undefined ? undefined : { oid, size: Number(size) };
}

/**
 * Replaces the pointers that a checkout left with their content, and tells whether the tree has LFS files at all.
 * git-lfs gets a storage of its own, filled beforehand, so it neither downloads nor writes to the user's.
 */
export async function fillLfsFiles(
  git: OwnGit,
  { lfsObjects }: Source,
  home: string,
  signal: AbortSignal,
): Promise<boolean> {
  const paths = await gitFields(git, ["ls-files", "-z", ":(attr:filter=lfs)"], {
    env: PATHSPEC_MAGIC,
    signal,
  });
  const sources = [lfsObjects, join(uncommittedLfsStorage(home), "objects")];
  const pointers: string[] = [];
  const missing: string[] = [];
  for (const path of paths) {
    const pointer = readPointer(join(git.workTree, path));
    if (!pointer) continue;
    const { oid, size } = pointer;
    const object = join(oid.slice(0, 2), oid.slice(2, 4), oid);
    const content = sources
      .map((folder) => join(folder, object))
      .find((file) => inspect(file)?.size === size);
    if (content) lend(content, join(git.gitDir, "lfs", "objects", object));
    (content ? pointers : missing).push(path);
  }
  if (missing.length > 0) {
    throw new WorktreeUnavailable(
      `The Git LFS content of ${nameSome(missing)} is not stored locally. Run \`git lfs fetch\`, ${OPT_OUT}.`,
    );
  }
  if (pointers.length > 0) await smudge(git, pointers, signal);
  return paths.length > 0;
}

function lend(content: string, object: string): void {
  if (existsSync(object)) return;
  mkdirSync(dirname(object), { recursive: true });
  rmSync(object, { force: true });
  // Windows keeps symbolic links for privileged users.
  if (process.platform === "win32") copyFileSync(content, object, constants.COPYFILE_FICLONE);
  else symlinkSync(content, object);
}

async function smudge(git: OwnGit, paths: readonly string[], signal: AbortSignal): Promise<void> {
  for (const path of paths) rmSync(join(git.workTree, path));
  const input = nulTerminated(paths);
  try {
    await writeFiles(git, ["checkout-index", "--index", "-z", "--stdin"], { config: SMUDGE, input, signal });
  } catch (cause) {
    signal.throwIfAborted();
    throw new WorktreeUnavailable(
      `git-lfs could not write ${nameSome(paths)}. Check that it is installed and on PATH, ${OPT_OUT}.`,
      { cause },
    );
  }
}
