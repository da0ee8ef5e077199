import { constants, type Stats } from "node:fs";
import { lstat, open, readlink } from "node:fs/promises";
import { join } from "node:path";
import { errnoOf } from "../base/errors.ts";
import { parentFolders } from "../base/paths.ts";
import type { Entry } from "./files.ts";
import { MAX_FILE_BYTES } from "./limits.ts";

/** Undefined when nothing is there, or when a parent folder is a link. */
export async function inspectInside(root: string, path: string): Promise<Stats | undefined> {
  try {
    for (const folder of parentFolders(path)) {
      if (!(await lstat(join(root, folder))).isDirectory()) return undefined;
    }
    return await lstat(join(root, path));
  } catch (error) {
    if (errnoOf(error) === "ENOENT") return undefined;
    throw error;
  }
}

export async function readFromDisk(root: string, path: string): Promise<Entry> {
  try {
    const stats = await inspectInside(root, path);
    if (!stats) return { kind: "absent" };
    if (stats.isSymbolicLink()) return { kind: "symlink", target: await readlink(join(root, path)) };
    if (stats.isDirectory()) return { kind: "submodule" };
    if (!stats.isFile()) return { kind: "unavailable", reason: "it is not a regular file" };
    return stats.size > MAX_FILE_BYTES
      ? { kind: "file", size: stats.size }
      : await readFile(root, path, stats);
  } catch (error) {
    const code = errnoOf(error);
    if (code === undefined) throw error;
    return { kind: "unavailable", reason: `the system answers ${code}` };
  }
}

/** Reads only the very file that was inspected, whatever has been put in its place since. */
async function readFile(root: string, path: string, inspected: Stats): Promise<Entry> {
  const file = await open(join(root, path), constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    const { ino, dev, size } = await file.stat();
    if (ino !== inspected.ino || dev !== inspected.dev || size > MAX_FILE_BYTES) {
      return { kind: "unavailable", reason: "it was replaced during the read" };
    }
    const content = await file.readFile();
    return { kind: "file", size: content.length, content };
  } finally {
    await file.close();
  }
}
