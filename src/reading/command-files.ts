import { existsSync } from "node:fs";
import { keptImageFile } from "../base/images.ts";
import { isActive, type Task } from "../base/db/tasks.ts";
import { readIfPresent } from "../worktree/files.ts";
import { readInside } from "../worktree/in-use.ts";
import type { Entry, Files } from "./files.ts";
import { MAX_FILE_BYTES } from "./limits.ts";

export type CommandTask = Extract<Task, { kind: "job" }>;

/**
 * The files that a command left. Its images were copied, and the files that git would track are in `recorded`. Any
 * other is read from the worktree, unless a later command has written it.
 */
export function withCommandFiles(recorded: Files, stateDir: string, task: CommandTask): Files {
  const { images = [], worktree } = task.data;
  function onDisk(path: string): Entry | undefined {
    const found = worktree === undefined ? undefined : readInside(worktree, path, MAX_FILE_BYTES);
    if (!found) return undefined;
    return !isActive(task) && Math.floor(found.stats.ctimeMs) > task.updated_at
      ? { kind: "unavailable", reason: "a later command has written it" }
      : { kind: "file", size: found.stats.size, content: found.content };
  }
  return {
    ...recorded,
    async entry(path) {
      const image =
        images.includes(path) && readIfPresent(keptImageFile(stateDir, task.id, images.indexOf(path)));
      if (image) return { kind: "file", size: image.length, content: image };
      const entry = (isActive(task) && onDisk(path)) || (await recorded.entry(path));
      if (entry.kind !== "absent") return entry;
      const isGone = worktree !== undefined && !existsSync(worktree);
      return isGone
        ? { kind: "unavailable", reason: "its worktree has been removed" }
        : (onDisk(path) ?? entry);
    },
  };
}
