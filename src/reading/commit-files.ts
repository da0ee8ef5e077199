import { MODE } from "../base/tree.ts";
import { openBlobs } from "../base/git/blobs.ts";
import { openObjects } from "../base/git/objects.ts";
import { treeish, type PrivateStore } from "../base/git/private-store.ts";
import { gitRecords } from "../base/git/records.ts";
import { gitFields, type GitTarget } from "../base/git/run.ts";
import type { Entry, Files } from "./files.ts";
import { MAX_FILE_BYTES } from "./limits.ts";
import { pathspecOf } from "./paths.ts";

/** Git for Windows understands this name too, and refuses the one that Node gives there. */
const NO_FILE = "/dev/null";

/** Reading commits needs none of the user's settings, and several of them reshape output or name programs. */
const NO_USER_SETTINGS = {
  GIT_CONFIG_GLOBAL: NO_FILE,
  GIT_CONFIG_NOSYSTEM: "1",
  GIT_ATTR_NOSYSTEM: "1",
  GIT_CONFIG_COUNT: "1",
  GIT_CONFIG_KEY_0: "core.attributesFile",
  GIT_CONFIG_VALUE_0: NO_FILE,
};

export function withoutSettings(target: GitTarget): GitTarget {
  return { ...target, env: { ...target.env, ...NO_USER_SETTINGS } };
}

export function openCommitFiles(
  store: PrivateStore,
  commit: string | null,
  signal: AbortSignal,
): Files & Disposable {
  const git = withoutSettings(store);
  const revision = treeish(store.repository, commit);
  const objects = openObjects(git);
  const blobs = openBlobs(git, MAX_FILE_BYTES);
  const tree = objects.tree(revision);

  async function entry(path: string): Promise<Entry> {
    const found = path === "" ? { mode: MODE.folder, oid: revision } : await tree.entry(path);
    if (!found) return { kind: "absent" };
    if (found.mode === MODE.folder) return { kind: "folder" };
    if (found.mode === MODE.submodule) return { kind: "submodule" };
    const blob = await blobs.read(found.oid);
    if (!blob) return { kind: "unavailable", reason: "this partial clone has not fetched it" };
    return found.mode === MODE.symlink
      ? { kind: "symlink", target: String(blob.content ?? "") }
      : { kind: "file", ...blob };
  }

  return {
    git,
    revision: [revision],
    entry,
    list: (folder) =>
      gitRecords(git, ["ls-tree", "-r", "-z", "--name-only", revision, ...pathspecOf(folder)], {
        separator: "\0",
        signal,
      }),
    async gaps(folder) {
      const args = ["ls-tree", "-r", "-d", "-z", revision, ...pathspecOf(folder)];
      return (await gitFields(git, args, { signal }))
        .filter((record) => record.startsWith(MODE.submodule))
        .map((record) => ({ path: record.slice(record.indexOf("\t") + 1), reason: "submodule" }));
    },
    [Symbol.dispose]() {
      objects[Symbol.dispose]();
      blobs[Symbol.dispose]();
    },
  };
}
