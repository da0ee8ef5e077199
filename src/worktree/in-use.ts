import * as fs from "node:fs";
import { dirname, join, posix } from "node:path";
import { errnoOf } from "../base/errors.ts";
import { contains } from "../base/paths.ts";
import { hasPlainParents, inspect } from "./files.ts";

// While a program runs in a worktree, it can swap a folder for a link between any two of our steps. Git looks first and
// opens later, so it could be led to the owner's files. Git therefore works in a private folder then, and these
// functions carry files in and out. `root` must be a real path.

/** macOS's flag that refuses a link anywhere in a path. */
const NO_LINK_AT_ALL = 0x2000_0000;

/** A regular file below `root`, or undefined. It has no content if it is larger than `maxBytes`. */
export function readInside(
  root: string,
  path: string,
  maxBytes: number,
): { stats: fs.Stats; content?: Buffer } | undefined {
  if (!hasPlainParents(root, path)) return undefined;
  const { O_RDONLY, O_NONBLOCK, O_NOFOLLOW } = fs.constants;
  let fd: number;
  try {
    fd = fs.openSync(
      join(root, path),
      O_RDONLY | O_NONBLOCK | (process.platform === "darwin" ? NO_LINK_AT_ALL : O_NOFOLLOW),
    );
  } catch (error) {
    if (errnoOf(error) === undefined) throw error;
    return undefined;
  }
  try {
    const stats = fs.fstatSync(fd);
    const isInside = process.platform !== "linux" || contains(root, fs.readlinkSync(`/proc/self/fd/${fd}`));
    if (!stats.isFile() || !isInside) return undefined;
    return stats.size > maxBytes ? { stats } : { stats, content: fs.readFileSync(fd) };
  } finally {
    fs.closeSync(fd);
  }
}

/**
 * Runs `work` with the folder of `path` as the working folder, which no rename can redirect. Without `make`, it does
 * nothing if that folder is not there.
 */
function inFolderOf(root: string, path: string, make: boolean, work: (name: string) => void): void {
  const before = process.cwd();
  try {
    process.chdir(root);
    for (const name of path.split("/").slice(0, -1)) {
      if (!inspect(name)?.isDirectory()) {
        if (!make) return;
        fs.rmSync(name, { force: true });
        fs.mkdirSync(name);
      }
      process.chdir(name);
      if (!contains(root, process.cwd())) throw new Error(`${path} leads out of the worktree.`);
    }
    work(posix.basename(path));
  } finally {
    process.chdir(before);
  }
}

/** Moves each path from `staging` into the worktree, or removes it there if `staging` lacks it. A folder that is in the way goes to `bin`. */
export function carryIn(root: string, staging: string, bin: string, paths: readonly string[]): void {
  const isStaged = (path: string): boolean =>
    path === ".git" || inspect(join(staging, path))?.isDirectory() === false;
  const ordered = [...paths.filter((path) => !isStaged(path)), ...paths.filter(isStaged)];
  for (const [index, path] of ordered.entries()) {
    const isWanted = isStaged(path);
    inFolderOf(root, path, isWanted, (name) => {
      const found = inspect(name);
      if (found && (found.isDirectory() || !isWanted || path === ".git"))
        fs.renameSync(name, join(bin, String(index)));
      if (isWanted) fs.renameSync(join(staging, path), name);
    });
  }
}

/** Copies each path that is a file or a link from the worktree into `staging`. */
export function carryOut(root: string, staging: string, paths: readonly string[]): void {
  for (const path of paths.filter((each) => hasPlainParents(staging, each))) {
    const copy = join(staging, path);
    inFolderOf(root, path, false, (name) => {
      fs.mkdirSync(dirname(copy), { recursive: true });
      if (inspect(name)?.isSymbolicLink()) return fs.symlinkSync(fs.readlinkSync(name), copy);
      const { stats, content } = readInside(root, path, Infinity) ?? {};
      if (content) fs.writeFileSync(copy, content, { flag: "wx", mode: stats?.mode });
    });
  }
}
