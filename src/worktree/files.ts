import { randomUUID } from "node:crypto";
import * as fs from "node:fs";
import { isAbsolute, join, sep } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import type * as z from "zod";
import { errnoOf } from "../base/errors.ts";
import { parentFolders } from "../base/paths.ts";

// Nothing here follows a link. The walks are synchronous within a folder, which is several times faster than a promise
// for each file, and yield to the event loop between folders.

/** Undefined when there is nothing at the path. */
export function inspect(path: fs.PathLike): fs.Stats | undefined {
  try {
    return fs.lstatSync(path, { throwIfNoEntry: false });
  } catch (error) {
    if (errnoOf(error) === "ENOTDIR") return undefined;
    throw error;
  }
}

export function readIfPresent(file: string): Buffer | undefined {
  return fs.existsSync(file) ? fs.readFileSync(file) : undefined;
}

/** Undefined when the file is missing, cut short, or of another version. */
export function readJson<T>(file: string, schema: z.ZodType<T>): T | undefined {
  try {
    return schema.parse(JSON.parse(fs.readFileSync(file, "utf8")));
  } catch {
    return undefined;
  }
}

/** Whether `path` can be reached below `root` through real folders alone. Missing ones count as real. */
export function hasPlainParents(root: string, path: string): boolean {
  return parentFolders(path).every((folder) => inspect(join(root, folder))?.isDirectory() ?? true);
}

/** Names are bytes here, since a run can leave some that are not UTF-8. */
function childrenOf(folder: string | Buffer): { path: Buffer; isFolder: boolean }[] {
  const prefix = Buffer.concat([Buffer.from(folder), Buffer.from(sep)]);
  return fs.readdirSync(folder, { encoding: "latin1", withFileTypes: true }).map((entry) => ({
    path: Buffer.concat([prefix, Buffer.from(entry.name, "latin1")]),
    isFolder: entry.isDirectory(),
  }));
}

/** A path may have 1,024 bytes on macOS, of which the last name can take 255. */
const LONGEST_FOLDER_PATH = 700;

/** Removes whatever is at the path, also folders that were made unreadable or nested deeper than a path can say. */
export async function removeTree(path: string): Promise<void> {
  const stats = inspect(path);
  if (!stats?.isDirectory()) return stats && fs.unlinkSync(path);
  const lifted: string[] = [];
  async function empty(folder: string | Buffer): Promise<void> {
    for (const child of childrenOf(folder)) {
      if (!child.isFolder) {
        fs.unlinkSync(child.path);
        continue;
      }
      openUp(child.path);
      if (child.path.length > LONGEST_FOLDER_PATH) {
        const nearTop = join(path, randomUUID());
        fs.renameSync(child.path, nearTop);
        lifted.push(nearTop);
      } else {
        await empty(child.path);
        fs.rmdirSync(child.path);
      }
    }
    await nextTurn();
  }
  openUp(path);
  await empty(path);
  // An array's iterator also visits what is added on the way.
  for (const folder of lifted) {
    await empty(folder);
    fs.rmdirSync(folder);
  }
  fs.rmdirSync(path);
}

function openUp(folder: string | Buffer): void {
  if ((fs.lstatSync(folder).mode & 0o700) !== 0o700) fs.chmodSync(folder, 0o700);
}

export function freeBytes(path: string): number {
  const { bavail, bsize } = fs.statfsSync(path);
  return bavail * bsize;
}

/** The bytes taken on disk. What vanishes or cannot be read meanwhile counts as nothing. */
export async function diskUse(path: string | Buffer): Promise<number> {
  let bytes = 0;
  try {
    const stats = fs.lstatSync(path);
    bytes += Math.max(stats.blocks * 512, stats.size);
    if (!stats.isDirectory()) return bytes;
    for (const child of childrenOf(path)) bytes += await diskUse(child.path);
    await nextTurn();
  } catch (error) {
    if (errnoOf(error) === undefined) throw error;
  }
  return bytes;
}

export interface CopyOptions {
  /** The target that the copy of the link at `from` gets. */
  relink?(target: string, from: string): string;
  onFile?(copy: string): void;
  leavesOut?(from: string, isFolder: boolean): boolean;
  signal?: AbortSignal;
  renewsTimes?: boolean;
}

/** Copies files with their modes and times, cloned where the file system can. Sockets and pipes are left out. */
export async function copyTree(from: string, to: string, options: CopyOptions = {}): Promise<void> {
  const stats = fs.lstatSync(from);
  if (options.leavesOut?.(from, stats.isDirectory())) return;
  if (stats.isDirectory()) {
    options.signal?.throwIfAborted();
    fs.mkdirSync(to, { mode: stats.mode | 0o700 });
    for (const name of fs.readdirSync(from)) await copyTree(join(from, name), join(to, name), options);
    await nextTurn();
  } else if (stats.isSymbolicLink()) {
    const target = fs.readlinkSync(from);
    // npm and pnpm link folders on Windows by junctions, which unlike links need no privilege.
    const isJunction =
      process.platform === "win32" &&
      isAbsolute(target) &&
      !fs.statSync(from, { throwIfNoEntry: false })?.isFile();
    fs.symlinkSync(options.relink?.(target, from) ?? target, to, isJunction ? "junction" : undefined);
  } else if (stats.isFile()) {
    fs.copyFileSync(from, to, fs.constants.COPYFILE_EXCL | fs.constants.COPYFILE_FICLONE);
    options.onFile?.(to);
    if (!options.renewsTimes) fs.utimesSync(to, stats.atimeMs / 1000, stats.mtimeMs / 1000);
  }
}
