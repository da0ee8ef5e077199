import { MODE, type Change, type FileContent, type TreeEntry } from "../tree.ts";
import { ownCommit, STORE_COMMITTER, type StoreTarget } from "./own-objects.ts";
import { gitText, quotePath, runGit, type GitTarget } from "./run.ts";

export interface StoreCommit {
  commit: string;
  tree: string;
}

/** A whole tree, or files laid over a tree (over the parent's, when none is named). */
export interface CommitContent {
  tree?: string;
  files?: readonly FileContent[];
  removed?: readonly string[];
  /** Objects that the store has already. */
  entries?: readonly (TreeEntry & { path: string })[];
}

/** Makes these changes to the tree below, with objects that the store has already. */
export function contentOf(
  changes: readonly Pick<Change, "path" | "after">[],
): Required<Pick<CommitContent, "removed" | "entries">> {
  return {
    removed: changes.flatMap(({ path, after }) => (after ? [] : path)),
    entries: changes.flatMap(({ path, after }) => (after ? [{ path, ...after }] : [])),
  };
}

/**
 * Writes blobs, trees, a commit and the ref that holds it. A commit with no ref lasts while a proposal descends
 * from it, or else for an hour. It has no date either, so the same content on the same parent has the same id.
 */
export async function writeStoreCommit(
  store: StoreTarget,
  ref: string | null,
  parent: string | null,
  content: CommitContent,
): Promise<StoreCommit> {
  const written = await importCommit(store, ref, parent, content);
  await ownCommit(store, written.commit);
  return written;
}

/** The first half of `writeStoreCommit`, for a caller that lists the changes anyway, and then calls `ownChanges`. */
export async function importCommit(
  store: StoreTarget,
  ref: string | null,
  parent: string | null,
  { tree, files = [], removed = [], entries = [] }: CommitContent,
): Promise<StoreCommit> {
  const lines = (...text: string[]): Buffer => Buffer.from(text.map((line) => `${line}\n`).join(""));
  const name = ref ?? "refs/unreferenced";
  const input = Buffer.concat([
    lines(
      `commit ${name}`,
      "mark :1",
      `committer ${STORE_COMMITTER} ${ref === null ? 0 : Math.floor(Date.now() / 1000)} +0000`,
      `data ${Buffer.byteLength(name)}`,
      name,
      ...(parent === null ? [] : [`from ${parent}`]),
      ...(tree === undefined ? [] : [`M ${MODE.folder} ${tree} ""`]),
      ...removed.map((path) => `D ${quotePath(path)}`),
      ...entries.map(({ path, mode, oid }) => `M ${mode} ${oid} ${quotePath(path)}`),
    ),
    ...files.flatMap(({ path, mode, content }) => [
      lines(`M ${mode} inline ${quotePath(path)}`, `data ${content.length}`),
      content,
      lines(""),
    ]),
    lines("", "get-mark :1", 'ls :1 ""', ...(ref === null ? [`reset ${name}`, ""] : []), "done"),
  ]);
  const output = await gitText(store, ["fast-import", "--quiet", "--force", "--done"], {
    input,
    config: [
      // With ignoreCase, fast-import would fold a colliding name into the existing one and hide it from the policy.
      "core.ignoreCase=false",
      // Compressing takes half of the time, and a small pack is turned into compressed loose objects anyway.
      "pack.compression=0",
    ],
    // Otherwise glibc returns zlib's buffers to the kernel after every object, which doubles the time.
    env: { MALLOC_TRIM_THRESHOLD_: String(16 * 1024 * 1024) },
  });
  const [commit = "", , , written = ""] = output.split(/\s/);
  return { commit, tree: written };
}

export async function deleteRefs(store: GitTarget, refs: readonly string[]): Promise<void> {
  await runGit(store, ["update-ref", "--stdin"], { input: refs.map((ref) => `delete ${ref}\n`).join("") });
}
