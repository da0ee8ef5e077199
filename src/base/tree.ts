export const MODE = {
  file: "100644",
  executable: "100755",
  symlink: "120000",
  submodule: "160000",
  folder: "40000",
} as const;

export interface TreeEntry {
  mode: string;
  oid: string;
}

/** Read access to one git tree. Calls made together are answered in one batch. */
export interface TreeView {
  /** The names in a folder. The root is `""`. Empty when the path is not a folder. */
  names(folder: string): Promise<string[]>;
  entry(path: string): Promise<TreeEntry | undefined>;
  /** The bytes of any blob in the repository, whether or not this tree holds it. */
  content(oid: string): Promise<Buffer>;
  /** Every file's path. Its cost follows the repository, so it serves only to explain a refusal. */
  paths(): Promise<string[]>;
}

/** The id of the file at a path. Null if there is none, or a folder. */
export async function blobAt(tree: TreeView, path: string): Promise<string | null> {
  const entry = await tree.entry(path);
  return entry && entry.mode !== MODE.folder ? entry.oid : null;
}

/** One line of git's raw diff between two trees, without rename detection. */
export interface Change {
  path: string;
  before: TreeEntry | undefined;
  after: TreeEntry | undefined;
}

export interface FileContent {
  path: string;
  mode: string;
  content: Buffer;
}
