import { constants, copyFileSync, existsSync, linkSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { errnoOf, PatchgateError } from "../errors.ts";
import { pollUntil } from "../poll.ts";

// While we hold git's own index.lock, the user's `git add`, `commit` and `checkout` cannot interleave with a write.
// The lock holds the write's token from the instant it exists, so after a crash ours can be told from anyone else's.

function lockFile(gitDir: string): string {
  return join(gitDir, "index.lock");
}

function mark(token: string): string {
  return `patchgate ${token}\n`;
}

export function holdsIndexLock(gitDir: string, token: string): boolean {
  try {
    return readFileSync(lockFile(gitDir), "latin1") === mark(token);
  } catch (error) {
    if (errnoOf(error) === "ENOENT") return false;
    throw error;
  }
}

/** Every temporary file that a write keeps in the git dir starts with this path. */
export function tempPrefix(gitDir: string, token: string): string {
  return join(gitDir, `patchgate-${token}`);
}

export async function lockIndex(
  gitDir: string,
  token: string,
  waitMs: number,
  signal?: AbortSignal,
): Promise<void> {
  if (holdsIndexLock(gitDir, token)) return;
  const temporary = `${tempPrefix(gitDir, token)}.mark`;
  writeFileSync(temporary, mark(token));
  const take = (): boolean => !existsSync(lockFile(gitDir)) && publish(temporary, lockFile(gitDir));
  if (await pollUntil(take, waitMs, signal)) return;
  throw new PatchgateError(
    "REPOSITORY_BUSY",
    `Another program holds ${lockFile(gitDir)}.`,
    "Let that git command finish, then try again. If none is running, delete the file.",
  );
}

function publish(temporary: string, lock: string): boolean {
  try {
    try {
      linkSync(temporary, lock);
    } catch {
      // Some file systems have no hard links.
      copyFileSync(temporary, lock, constants.COPYFILE_EXCL);
    }
    return true;
  } catch (error) {
    if (errnoOf(error) === "EEXIST") return false;
    throw error;
  }
}

/** Removes the lock if, and only if, it bears this token. */
export function unlockIndex(gitDir: string, token: string): void {
  if (holdsIndexLock(gitDir, token)) rmSync(lockFile(gitDir));
}
