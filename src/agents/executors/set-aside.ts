import { cp, lstat, rm } from "node:fs/promises";
import { join } from "node:path";

const EXACT_COPY = { recursive: true, verbatimSymlinks: true };

/**
 * Runs `work` while the named entries are out of the worktree, then puts them back exactly. They are kept in
 * `holding`, which the agent must not be able to write. Whatever it made under their names is dropped.
 */
export async function withoutEntries<T>(
  worktree: string,
  names: readonly string[],
  holding: string,
  work: () => Promise<T>,
): Promise<T> {
  const moved: string[] = [];
  try {
    for (const name of names) {
      if (!(await lstat(join(worktree, name)).catch(() => undefined))) continue;
      await move(join(worktree, name), join(holding, name));
      moved.push(name);
    }
    return await work();
  } finally {
    for (const name of moved) await move(join(holding, name), join(worktree, name));
  }
}

/** The two may lie on different file systems. A link is moved or removed, never followed. */
async function move(from: string, to: string): Promise<void> {
  await rm(to, { recursive: true, force: true });
  await cp(from, to, EXACT_COPY);
  await rm(from, { recursive: true, force: true });
}
