import type { Repository } from "./repository.ts";
import { gitFields } from "./run.ts";

export interface Status {
  head: string | null;
  /** Paths whose index entry differs from HEAD, each with its blob. That is null for a deleted or unmerged one. */
  staged: Map<string, string | null>;
  unmerged: string[];
  /** Tracked paths whose file differs from the index. */
  modified: string[];
  /** Paths marked with `git add -N`, as jj marks every new file. Such an entry holds no content. */
  intended: string[];
}

/** The fields before the path, in an ordinary and in an unmerged record of porcelain v2. */
const RECORD = /^(?:1 (..)(?: \S+){5} (\S+)|u(?: \S+){9}) (.*)$/s;

/** Never writes the index, and never looks at untracked files. */
export async function readStatus(repository: Repository): Promise<Status> {
  const records = await gitFields(repository, [
    "status",
    "--porcelain=v2",
    "-z",
    "--branch",
    "--no-ahead-behind",
    "--untracked-files=no",
    "--no-renames",
    "--ignore-submodules=dirty",
  ]);
  const status: Status = { head: null, staged: new Map(), unmerged: [], modified: [], intended: [] };
  for (const record of records) {
    status.head ??= /^# branch\.oid ([0-9a-f]+)$/.exec(record)?.[1] ?? null;
    const [, state = "UU", oid, path] = RECORD.exec(record) ?? [];
    if (path === undefined) continue;
    if (oid === undefined) status.unmerged.push(path);
    if (state === ".A") status.intended.push(path);
    else if (state[1] !== ".") status.modified.push(path);
    if (state[0] !== ".") status.staged.set(path, oid === undefined || state[0] === "D" ? null : oid);
  }
  return status;
}

/** The tracked paths that a sparse checkout leaves off the disk. */
export async function skippedPaths(repository: Repository): Promise<Set<string>> {
  const entries = await gitFields(repository, ["ls-files", "-t", "-z"]);
  return new Set(entries.filter((entry) => entry.startsWith("S ")).map((entry) => entry.slice(2)));
}
