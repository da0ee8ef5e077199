import { copyFileSync, existsSync, renameSync, statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { retryWhileOpen } from "../../../base/open-files.ts";
import { indexInfo, type IndexEntry } from "../../../base/git/filters.ts";
import { tempPrefix } from "../../../base/git/index-lock.ts";
import type { Repository } from "../../../base/git/repository.ts";
import type { Write } from "./write.ts";

/** Updates a copy of the index and renames it into place, so the user's other entries stay as they are. */
export async function updateUserIndex(
  write: Write,
  repository: Repository,
  entries: readonly IndexEntry[],
): Promise<void> {
  if (entries.length === 0) return;
  const index = join(repository.gitDir, "index");
  const temporary = `${tempPrefix(repository.gitDir, write.intent.token)}.index`;
  if (existsSync(index)) {
    // Git judges which entries it can trust by the index's own time.
    const { atime, mtimeMs } = statSync(index);
    copyFileSync(index, temporary);
    utimesSync(temporary, atime, Math.floor(mtimeMs / 1000));
  }
  const env = { GIT_INDEX_FILE: temporary };
  await write.git(repository, ["update-index", "-z", "--index-info"], { env, input: indexInfo(entries) });
  await write.git(repository, ["update-index", "-q", "--unmerged", "--refresh"], { env, accept: [1] });
  retryWhileOpen(() => renameSync(temporary, index));
}
