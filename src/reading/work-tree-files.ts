import { MODE } from "../base/tree.ts";
import { indexInfo } from "../base/git/filters.ts";
import { objectId } from "../base/git/private-store.ts";
import { gitRecords } from "../base/git/records.ts";
import type { Repository } from "../base/git/repository.ts";
import { gitFields, runGit } from "../base/git/run.ts";
import type { BorrowedCheckout } from "../worktree/checkout/uncommitted.ts";
import { readFromDisk } from "./disk.ts";
import type { Entry, Files } from "./files.ts";
import { isWithin, pathspecOf } from "./paths.ts";
import type { WorkTreeDifference, Unsearched } from "./results.ts";

/**
 * The tracked and untracked files on disk. Ignored ones, where local credentials tend to live, are not among them.
 * The throwaway index is made to list exactly these, so git itself never looks behind a folder that became a link.
 */
export async function openWorkTreeFiles(
  repository: Repository,
  checkout: BorrowedCheckout,
  differences: readonly WorkTreeDifference[],
  signal: AbortSignal,
): Promise<Files> {
  const oid = objectId(repository, "blob", Buffer.alloc(0));
  const gone = differences.filter(({ state }) => state === "deleted");
  const untracked = differences.filter(({ state, path }) => state === "untracked" && !path.endsWith("/"));
  const input = indexInfo([
    ...gone.map(({ path }) => ({ path, mode: "0", oid })),
    ...untracked.map(({ path }) => ({ path, mode: MODE.file, oid })),
  ]);
  if (input) await runGit(checkout, ["update-index", "-z", "--index-info"], { input, signal });

  const listed = (path: string): AsyncGenerator<string> =>
    gitRecords(checkout, ["ls-files", "-z", "--deduplicate", ...pathspecOf(path)], {
      separator: "\0",
      signal,
    });

  // One listing answers for every path. Its cost is that of the index, which git has just read twice.
  let known: Promise<Set<string>> | undefined;
  async function entry(path: string): Promise<Entry> {
    const paths = await (known ??= collect(listed("")));
    if (!paths.has(path)) {
      const isFolder = path === "" || [...paths].some((other) => other.startsWith(`${path}/`));
      return { kind: isFolder ? "folder" : "absent" };
    }
    const found = await readFromDisk(repository.root, path);
    if (found.kind !== "absent") return found;
    return { kind: "unavailable", reason: "the sparse checkout leaves it off the disk" };
  }

  async function gaps(folder: string): Promise<Unsearched[]> {
    const args = ["ls-files", "-z", "-t", "--stage", ...pathspecOf(folder)];
    const tracked = (await gitFields(checkout, args, { signal })).flatMap((record): Unsearched[] => {
      const path = record.slice(record.indexOf("\t") + 1);
      if (record.startsWith(MODE.submodule, 2)) return [{ path, reason: "submodule" }];
      return record.startsWith("S") ? [{ path, reason: "sparse" }] : [];
    });
    // Git lists each untracked file, so what it gives as a folder is a repository of its own.
    const nested = differences.filter(({ path }) => path.endsWith("/") && isWithin(folder, path));
    return [
      ...tracked,
      ...nested.map(({ path }): Unsearched => ({ path: path.slice(0, -1), reason: "submodule" })),
    ];
  }

  return { git: checkout, revision: [], entry, list: listed, gaps };
}

async function collect(paths: AsyncIterable<string>): Promise<Set<string>> {
  const all = new Set<string>();
  for await (const path of paths) all.add(path);
  return all;
}
