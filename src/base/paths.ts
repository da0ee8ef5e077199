import { realpathSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { errnoOf } from "./errors.ts";

/** A path as people type it, with `~` or relative to `from`, as an absolute one. */
export function expandPath(path: string, from: string): string {
  return resolve(
    from,
    path.replace(/^~(?=$|[/\\])/, () => homedir()),
  );
}

/** Resolves the links in as much of the path as exists. */
export function realPath(path: string): string {
  try {
    return realpathSync.native(path);
  } catch (error) {
    if (!["ENOENT", "ENOTDIR", "EACCES"].includes(errnoOf(error) ?? "") || dirname(path) === path)
      throw error;
    return join(realPath(dirname(path)), basename(path));
  }
}

/** Whether `path` is `folder` or lies below it. Both must be real paths. */
export function contains(folder: string, path: string): boolean {
  const rest = relative(folder, path);
  return rest !== ".." && !rest.startsWith(`..${sep}`) && !isAbsolute(rest);
}

/** The folders above a repository path, outermost first: `a/b/c` gives `a` and `a/b`. */
export function parentFolders(path: string): string[] {
  return [...path.matchAll(/\//g)].map((slash) => path.slice(0, slash.index));
}
