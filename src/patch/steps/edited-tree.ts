import { MODE, type TreeEntry, type TreeView } from "../../base/tree.ts";

export interface TreeFile extends TreeEntry {
  /** Its path in the tree below. */
  origin: string;
}

interface Folder {
  /** Its path in the tree below, or undefined for a new one. */
  origin: string | undefined;
  children?: Promise<Map<string, Folder | TreeFile>>;
}

/** A tree whose files can be taken out and put elsewhere in memory. Only the folders that are visited are read. */
export class EditedTree implements TreeView {
  readonly #below: TreeView;
  readonly #root: Folder = { origin: "" };

  constructor(below: TreeView) {
    this.#below = below;
  }

  async names(folder: string): Promise<string[]> {
    const node = await this.#find(folder);
    return node && !isFile(node) ? [...(await this.#children(node)).keys()] : [];
  }

  /** A folder has no id, since its content may have changed. */
  async entry(path: string): Promise<TreeEntry | undefined> {
    const node = await this.#find(path);
    return node && (isFile(node) ? { mode: node.mode, oid: node.oid } : { mode: MODE.folder, oid: "" });
  }

  content(oid: string): Promise<Buffer> {
    return this.#below.content(oid);
  }

  async paths(): Promise<string[]> {
    return (await this.filesAt("")).map(([path]) => path);
  }

  /** The file at a path, or all the files below it. Links and submodules count as files. */
  async filesAt(path: string): Promise<[path: string, file: TreeFile][]> {
    const node = await this.#find(path);
    if (!node || isFile(node)) return node ? [[path, node]] : [];
    const names = [...(await this.#children(node)).keys()];
    return (await Promise.all(names.map((name) => this.filesAt(join(path, name))))).flat();
  }

  /** As in git, a folder goes with its last file. */
  async remove(path: string): Promise<void> {
    const slash = path.lastIndexOf("/");
    const folder = path.slice(0, Math.max(slash, 0));
    const parent = await this.#find(folder);
    if (!parent || isFile(parent)) return;
    const children = await this.#children(parent);
    children.delete(path.slice(slash + 1));
    if (children.size === 0 && folder !== "") await this.remove(folder);
  }

  /** The caller has made sure that no file stands where the path needs a folder. */
  async put(path: string, file: TreeFile): Promise<void> {
    const names = path.split("/");
    let children = await this.#children(this.#root);
    for (const name of names.slice(0, -1)) {
      const found = children.get(name);
      const folder = found && !isFile(found) ? found : { origin: undefined };
      children.set(name, folder);
      children = await this.#children(folder);
    }
    children.set(names.at(-1) ?? "", file);
  }

  async #find(path: string): Promise<Folder | TreeFile | undefined> {
    let node: Folder | TreeFile | undefined = this.#root;
    for (const name of path === "" ? [] : path.split("/"))
      node = node && !isFile(node) ? (await this.#children(node)).get(name) : undefined;
    return node;
  }

  #children(folder: Folder): Promise<Map<string, Folder | TreeFile>> {
    return (folder.children ??= this.#read(folder.origin));
  }

  async #read(folder: string | undefined): Promise<Map<string, Folder | TreeFile>> {
    const children = new Map<string, Folder | TreeFile>();
    if (folder === undefined) return children;
    for (const name of await this.#below.names(folder)) {
      const origin = join(folder, name);
      const entry = await this.#below.entry(origin);
      if (entry) children.set(name, entry.mode === MODE.folder ? { origin } : { ...entry, origin });
    }
    return children;
  }
}

function isFile(node: Folder | TreeFile): node is TreeFile {
  return "oid" in node;
}

function join(folder: string, name: string): string {
  return folder === "" ? name : `${folder}/${name}`;
}
