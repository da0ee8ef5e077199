import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";

interface Folders {
  root: string;
  gitDir: string;
  commonDir: string;
}

function contentOf(file: string): string {
  return statSync(file, { throwIfNoEntry: false })?.isFile() ? readFileSync(file, "latin1") : "";
}

function identityOf(file: string): string {
  const stats = statSync(file, { throwIfNoEntry: false, bigint: true });
  return stats ? `${stats.ino} ${stats.uid} ${stats.isFile() ? stats.ctimeNs : stats.birthtimeNs}` : "";
}

/**
 * Equal stamps mean that git would give the same answer about where the repository is, its branch and its HEAD. That
 * saves a process in every call. Only refs in plain files have a stamp, and no branch that names another.
 */
function headStamp({ root, gitDir, commonDir }: Folders): string | undefined {
  try {
    const head = contentOf(join(gitDir, "HEAD"));
    const branch = /^ref: (refs\/heads\/[ -~]+)\n$/.exec(head)?.[1];
    const id = branch === undefined ? head : contentOf(join(commonDir, branch));
    const packed = branch !== undefined && id === "" ? identityOf(join(commonDir, "packed-refs")) : "";
    if (!/^[0-9a-f]{40,64}\n$/.test(id) && packed === "") return undefined;
    const settings = [join(commonDir, "config"), join(gitDir, "config.worktree")];
    return [head, id, packed, ...[root, join(root, ".git"), ...settings].map(identityOf)].join("\0");
  } catch {
    return undefined;
  }
}

/** Keeps git's last answer about each checkout for as long as the stamp stays. */
export function keptAnswers<T>(): (folders: Folders, ask: () => Promise<T>) => Promise<T> {
  const kept = new Map<string, { stamp: string; answer: T }>();
  return async (folders, ask) => {
    const stamp = headStamp(folders);
    const known = kept.get(folders.root);
    if (known && known.stamp === stamp) return known.answer;
    const answer = await ask();
    if (stamp !== undefined && stamp === headStamp(folders)) kept.set(folders.root, { stamp, answer });
    return answer;
  };
}
