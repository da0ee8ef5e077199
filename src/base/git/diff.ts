import { MODE, type Change, type TreeEntry } from "../tree.ts";
import { diffCommit } from "./diff-commit.ts";
import { gitFields, runGit, type GitTarget } from "./run.ts";

export interface TreeComparison {
  git: GitTarget;
  from: string;
  to: string;
  /** `--` and the paths to compare. */
  pathspec?: readonly string[];
  signal?: AbortSignal;
}

export interface CountedChange extends Change {
  additions: number;
  deletions: number;
}

export interface TreeDiff {
  changes: CountedChange[];
  /** The diff as git prints it. */
  patch: Buffer;
}

/** No attribute or setting can hide, convert or relabel a line. */
export const PLAIN_DIFF = [
  "--no-renames",
  "--no-ext-diff",
  "--no-textconv",
  "--ignore-submodules=none",
  "--src-prefix=a/",
  "--dst-prefix=b/",
];

/** What differs between two trees. No blob is read. */
export async function listChanges(comparison: TreeComparison & { withFolders?: boolean }): Promise<Change[]> {
  const { git, from, to, pathspec = [], signal, withFolders } = comparison;
  const args = ["diff-tree", withFolders ? "-t" : "-r", "-z", "--raw", ...PLAIN_DIFF, from, to, ...pathspec];
  return parseRaw(await gitFields(git, args, { signal }));
}

export async function changedBetween(git: GitTarget, from: string, to: string): Promise<string[]> {
  return (await listChanges({ git, from, to })).map(({ path }) => path);
}

/** Where git takes the files that are gone from a tree to have moved. */
export async function findRenames(git: GitTarget, from: string, to: string): Promise<Map<string, string>> {
  const args = ["diff-tree", "-r", "-z", "--name-status", "--find-renames", "--diff-filter=R", from, to];
  const fields = await gitFields(git, args);
  return new Map(
    fields.flatMap((_, at) => (at % 3 === 0 ? [[fields[at + 1] ?? "", fields[at + 2] ?? ""]] : [])),
  );
}

const PRINTED = ["-r", "--raw", "--numstat", "--patch", "--text", ...PLAIN_DIFF];
const WITH_BLANK_CONTEXT = ["diff.suppressBlankEmpty=false"];

/** `narrowing` holds further options, or `--` and the paths to compare. */
export async function diffTrees(
  target: GitTarget,
  from: string,
  to: string,
  narrowing: readonly string[] = [],
): Promise<TreeDiff> {
  const args = ["diff-tree", "-z", ...PRINTED, from, to, ...narrowing];
  return parsePrinted((await runGit(target, args, { config: WITH_BLANK_CONTEXT })).stdout);
}

/** The same for a commit and its parent, with the folders that differ. */
export async function diffFromParent(target: GitTarget, commit: string): Promise<TreeDiff> {
  return parsePrinted(
    await diffCommit(target, { options: [...PRINTED, "-t"], config: WITH_BLANK_CONTEXT, commit }),
  );
}

function parsePrinted(stdout: Buffer): TreeDiff {
  // Two fields for each raw line, one for each count, an empty one, then the patch.
  const split = stdout.indexOf("\0\0");
  if (split < 0) return { changes: [], patch: stdout };
  const changes = parseCounted(stdout.toString("utf8", 0, split).split("\0"));
  return { changes, patch: stdout.subarray(split + 2) };
}

/** The same changes without the diff. A binary file counts no lines. */
export async function countChanges(target: GitTarget, from: string, to: string): Promise<CountedChange[]> {
  return parseCounted(
    await gitFields(target, ["diff-tree", "-r", "-z", "--raw", "--numstat", ...PLAIN_DIFF, from, to]),
  );
}

/** The changes are followed by a count for each that is not of a folder. */
function parseCounted(fields: string[]): CountedChange[] {
  const end = fields.findIndex((field, index) => index % 2 === 0 && !field.startsWith(":"));
  const counts = fields.splice(end < 0 ? fields.length : end).values();
  return parseRaw(fields).map((change): CountedChange => {
    const [additions, deletions] = (isOfFile(change) && counts.next().value?.split("\t", 2)) || [];
    return { ...change, additions: Number(additions) || 0, deletions: Number(deletions) || 0 };
  });
}

/** Git lists a file that takes the place of a folder as two changes. */
export function isOfFile({ before, after }: Change): boolean {
  return (after ?? before)?.mode !== MODE.folder;
}

/** A change is two fields: `:<old mode> <new mode> <old id> <new id> <status>`, and the path. */
function parseRaw(fields: readonly string[]): Change[] {
  return Array.from({ length: fields.length / 2 }, (_, index) => {
    const [oldMode, newMode, oldOid, newOid] = (fields[index * 2] ?? "").slice(1).split(" ");
    const path = fields[index * 2 + 1] ?? "";
    return { path, before: entry(oldMode, oldOid), after: entry(newMode, newOid) };
  });
}

function entry(mode = "", oid = ""): TreeEntry | undefined {
  return mode === "000000" ? undefined : { mode: mode.replace(/^0/, ""), oid };
}
