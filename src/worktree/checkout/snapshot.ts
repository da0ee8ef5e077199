import { indexInfo, type IndexEntry } from "../../base/git/filters.ts";
import { gitText, runGit } from "../../base/git/run.ts";
import { inspect } from "../files.ts";
import type { OwnGit } from "./git-dir.ts";
import { fromRaw, listFiles, onDisk, stage, toRaw, updateIndex, type RawPath } from "./staging.ts";

interface Selection {
  /** Whether the file enters as it is on disk. Any other stays as HEAD has it, and is not read. */
  takes: (path: string, isUntracked: boolean) => boolean;
  /** Files that are looked at even if `assume-unchanged` or `skip-worktree` hides them from git. */
  known?: readonly string[];
  /** What stands in for a file that git ignores. An ignored file itself is never read. */
  standIns?: readonly IndexEntry[];
  /** `--` and the paths outside which `takes` accepts nothing. */
  pathspec?: readonly string[];
}

interface SnapshotTree {
  tree: string;
  /** The tracked files whose changes were not taken. */
  withheld: string[];
  /** The untracked files that were not taken. */
  untracked: string[];
  /** The known files that git ignores. */
  ignored: string[];
}

/**
 * HEAD with the owner's uncommitted changes, staged or not, as a tree. Reads, commands, agents and proposals all get
 * their picture of the checkout here. `git` is a borrowed checkout, whose copy of the index this changes.
 */
export async function snapshotTree(
  git: OwnGit,
  head: string,
  { takes, known = [], standIns = [], pathspec = [] }: Selection,
): Promise<SnapshotTree> {
  const [staged, modified, others, entries] = await Promise.all([
    stagedChanges(git, head),
    listFiles(git, ["--modified", "--deduplicate", ...pathspec]),
    listFiles(git, ["--others", "--exclude-standard", ...pathspec]),
    known.length > 0 ? listFiles(git, ["-v"]) : [],
  ]);
  const isTaken = (path: RawPath): boolean => takes(fromRaw(path), false);
  // Git lists a repository inside this one as a folder.
  const added = new Set(others.filter((path) => !path.endsWith("/") && takes(fromRaw(path), true)));
  const flags = new Map(entries.map((entry) => [entry.slice(2), entry.charAt(0)]));
  const untracked = new Set(others);
  const ignored = new Set(known.filter((path) => !flags.has(toRaw(path)) && !untracked.has(toRaw(path))));
  const flagged = known.map(toRaw).filter((path) => /[a-zS]/.test(flags.get(path) ?? "") && isTaken(path));

  const unstaged = staged.filter(({ path }) => !isTaken(path));
  await updateIndex(
    git,
    ["--index-info"],
    unstaged.map(({ path, inHead }) => `${inHead}\t${path}`),
  );
  // Removing an entry is what clears its flags. The others stay, for their modes.
  const present = flagged.filter((path) => inspect(onDisk(git, path)));
  await updateIndex(git, ["--force-remove", "--stdin"], present);
  await stage(git, [...new Set([...modified.filter(isTaken), ...present, ...added])]);
  const input = indexInfo(standIns.filter(({ path }) => ignored.has(path)));
  if (input !== "") await runGit(git, ["update-index", "-z", "--index-info"], { input });

  const withheld = new Set([
    ...unstaged.map(({ path }) => path),
    ...modified.filter((path) => !isTaken(path)),
  ]);
  return {
    tree: await gitText(git, ["write-tree", "--missing-ok"]),
    withheld: [...withheld].map(fromRaw),
    untracked: others.filter((path) => !added.has(path)).map(fromRaw),
    ignored: [...ignored],
  };
}

/** Where the index differs from HEAD, each with HEAD's mode and id. They are zeros for a file that HEAD lacks. */
async function stagedChanges(git: OwnGit, head: string): Promise<{ path: RawPath; inHead: string }[]> {
  const args = ["diff-index", "--cached", "-z", "--raw", "--no-renames", "--ignore-submodules=none", head];
  const { stdout } = await runGit(git, args);
  return [...stdout.toString("latin1").matchAll(/:(\d+) \d+ (\w+) [^\0]*\0([^\0]*)\0/g)].map(
    ([, mode, oid, path = ""]) => ({ path, inHead: `${mode} ${oid}` }),
  );
}
