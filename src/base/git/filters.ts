import { randomUUID } from "node:crypto";
import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { MODE } from "../tree.ts";
import type { PrivateStore } from "./private-store.ts";
import type { Repository } from "./repository.ts";
import { GitError, gitFields, gitText, quotePath, runGit, type GitOptions } from "./run.ts";

export interface IndexEntry {
  path: string;
  mode: string;
  oid: string;
}

/** The entry that takes a path out of the index. `anyId` gives the length of the repository's ids. */
export function removal(path: string, anyId: string): IndexEntry {
  return { path, mode: "0", oid: "0".repeat(anyId.length) };
}

/** The input of `update-index -z --index-info`. */
export function indexInfo(entries: readonly IndexEntry[]): string {
  return entries.map(({ mode, oid, path }) => `${mode} ${oid}\t${path}\0`).join("");
}

/**
 * The bytes that the user's own `git checkout` would write for blobs of the private store, by path.
 * LFS downloads nothing.
 */
export function checkoutBytes(
  store: PrivateStore,
  entries: readonly IndexEntry[],
  scratch: string,
): Promise<Map<string, Buffer>> {
  const needsIndex = entries.some(({ path, mode }) => !isRegularFile(mode) || NOT_FOR_PIPE.test(path));
  return (needsIndex ? throughScratchFiles : throughPipe)(store, entries, scratch);
}

/** Git takes new attributes only from an index, and drops the blanks that begin a path in a request. */
const NOT_FOR_PIPE = /(^|\/)\.gitattributes$|^\s/i;

async function throughPipe(
  store: PrivateStore,
  entries: readonly IndexEntry[],
  scratch: string,
): Promise<Map<string, Buffer>> {
  // Git would state the size before the conversion, so a header that no file can foresee parts the answers.
  const header = randomUUID();
  const args = ["cat-file", "--filters", "-z", `--batch=${header}`];
  const input = entries.map(({ oid, path }) => `${oid} ${path}\0`).join("");
  const { stdout } = await runGit(store.repository, args, { ...withScratchIndex(store, scratch), input });
  let at = 0;
  return new Map(
    entries.map(({ oid, path }) => {
      const start = at + header.length + 1;
      const next = stdout.indexOf(`${header}\n`, start);
      const isAnswered = stdout.toString("latin1", at, start) === `${header}\n`;
      // The line for a missing object has no header, so it would count as the end of the file before it.
      if (!isAnswered) throw new GitError(store.repository, args, `${oid} or an earlier object is missing`);
      at = next < 0 ? stdout.length : next;
      return [path, stdout.subarray(start, at - 1)];
    }),
  );
}

async function throughScratchFiles(
  store: PrivateStore,
  entries: readonly IndexEntry[],
  scratch: string,
): Promise<Map<string, Buffer>> {
  const { repository } = store;
  const folder = join(scratch, "checkout");
  mkdirSync(folder, { recursive: true });
  const options = withScratchIndex(store, scratch);
  await runGit(repository, ["update-index", "-z", "--index-info"], { ...options, input: indexInfo(entries) });
  await runGit(repository, ["checkout-index", "--all", `--prefix=${folder}/`], options);
  return new Map(entries.map(({ path }) => [path, readFileSync(join(folder, path))]));
}

/** For git in the user's repository: it sees the store's objects, and writes only there and in `scratch`. */
function withScratchIndex({ gitDir }: PrivateStore, scratch: string): GitOptions {
  return {
    env: {
      GIT_INDEX_FILE: join(scratch, "index"),
      GIT_OBJECT_DIRECTORY: join(gitDir, "objects"),
      GIT_LFS_SKIP_SMUDGE: "1",
    },
    // A split index would write its shared half into the user's git dir.
    config: ["core.splitIndex=false", "core.sparseCheckout=false", "index.sparse=false"],
  };
}

/** The entries whose file a filter driver, such as LFS or git-crypt, would store as another blob than the one given. */
export async function alteredByFilter(
  repository: Repository,
  entries: readonly IndexEntry[],
): Promise<string[]> {
  const filtered = await withFilter(repository, entries);
  const cleaned = await cleanedIds(
    repository,
    filtered.map(({ path }) => path),
  );
  return filtered.filter(({ oid }, index) => cleaned[index] !== oid).map(({ path }) => path);
}

/** The entries that have a filter driver by the attributes in `tree`, which need not be checked out. */
export async function filteredInTree(
  store: PrivateStore,
  tree: string,
  entries: readonly IndexEntry[],
  scratch: string,
): Promise<string[]> {
  mkdirSync(scratch, { recursive: true });
  const options = withScratchIndex(store, scratch);
  await runGit(store.repository, ["read-tree", tree], options);
  return (await withFilter(store.repository, entries, ["--cached"], options)).map(({ path }) => path);
}

/** The entries whose filter driver may drop some of the file. LFS stores all of it. */
export function withLossyFilter(
  repository: Repository,
  entries: readonly IndexEntry[],
): Promise<IndexEntry[]> {
  return withFilter(repository, entries, [], {}, ["lfs"]);
}

async function withFilter(
  repository: Repository,
  entries: readonly IndexEntry[],
  source: string[] = [],
  options: GitOptions = {},
  except: string[] = [],
): Promise<IndexEntry[]> {
  const files = entries.filter(({ mode }) => isRegularFile(mode));
  const input = files.map(({ path }) => `${path}\0`).join("");
  const fields = await gitFields(repository, ["check-attr", "-z", "--stdin", ...source, "filter"], {
    ...options,
    input,
  });
  return files.filter(
    (_entry, index) => !["unspecified", "unset", ...except].includes(fields[index * 3 + 2] ?? ""),
  );
}

export function isRegularFile(mode: string): boolean {
  return mode === MODE.file || mode === MODE.executable;
}

/** The blob ids that `git add` would give these files. Nothing is added. */
export async function cleanedIds(repository: Repository, paths: readonly string[]): Promise<string[]> {
  if (paths.length === 0) return [];
  const input = paths.map((path) => `${quotePath(path)}\n`).join("");
  return (await gitText(repository, ["hash-object", "--stdin-paths"], { input })).split("\n");
}
