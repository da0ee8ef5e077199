import { existsSync } from "node:fs";
import { join } from "node:path";
import { parentFolders } from "../../../base/paths.ts";
import { footprints, type Footprint } from "../../../base/db/footprints.ts";
import { readHead, type Repository } from "../../../base/git/repository.ts";
import { baseMoved, refusePaths } from "../../proposals/gates.ts";
import { digestOf } from "../disk.ts";
import { stageFiles, swapFiles, type Replacement } from "./swap.ts";
import type { Write } from "./write.ts";

export interface FilePlan {
  replacements: readonly Replacement[];
  /** The folders that exist only for the proposal's files. They are removed once empty. */
  folders: string[];
  /** The paths that hold the owner's uncommitted work. Their new versions are flushed before they replace it. */
  uncommitted: ReadonlySet<string>;
  /** The bytes that are about to be replaced. They reach the disk, with the journal, before any file changes. */
  footprint?: Footprint;
}

/**
 * Replaces all the files, then commits `outcome` to the database. If anything fails before that, or the
 * process dies, the journal holds what is needed to put every file back.
 */
export async function replaceFiles(
  write: Write,
  repository: Repository,
  { replacements, folders, uncommitted, footprint }: FilePlan,
  outcome: () => void,
): Promise<void> {
  const side = (content: Buffer | null): string | null => content && digestOf(content);
  const swaps = replacements.map(({ path, from, to }) => ({ path, before: side(from), after: side(to) }));
  const needed = new Set(replacements.flatMap(({ path, from }) => (from ? [] : parentFolders(path))));
  const missing = [...needed].filter((folder) => !existsSync(join(write.root, folder)));
  write.record(
    { folders: [...new Set([...folders, ...missing])].toSorted(), swaps },
    () => footprint && footprints.put(write.context.db, footprint),
  );
  stageFiles(write, replacements, uncommitted);
  write.record({ staged: true });
  refusePaths(
    "WORKTREE_DIRTY",
    swapFiles(write, (path) => write.swapped?.add(path)),
    `These files were edited during the ${write.intent.action}, so it was undone`,
    "The edits are intact. Commit or undo them, then try again.",
  );
  // A `git commit` that was already past the index can still move HEAD.
  const head = await readHead(repository);
  if (head !== repository.head) throw baseMoved(repository.head, head);
  write.record({ done: true }, outcome);
}
