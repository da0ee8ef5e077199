import { memoize } from "../memoize.ts";
import { PatchgateError } from "../errors.ts";
import { operationStep } from "../next-step.ts";
import { MODE, type TreeEntry, type TreeView } from "../tree.ts";
import { openCatFile, type CatFile, type GitObject } from "./cat-file.ts";
import { gitFields, type GitTarget } from "./run.ts";

export interface Objects extends Disposable {
  tree(treeish: string): TreeView;
  blob(oid: string): Promise<Buffer>;
}

/** Reads any number of trees and blobs, each at most once, through one git process that starts with the first. */
export function openObjects(target: GitTarget): Objects {
  let catFile: CatFile | undefined;
  let isClosed = false;
  const read = memoize(async (name): Promise<GitObject> => {
    if (isClosed) throw new Error(`${name} was asked for after the objects were closed.`);
    return (await (catFile ??= openCatFile(target)).read(name)) ?? missing(name);
  });

  const blob = async (oid: string): Promise<Buffer> => (await read(oid)).content;

  function tree(treeish: string): TreeView {
    const listing = memoize(async (folder): Promise<Listing | undefined> => {
      // A process that is kept still knows the tree of a commit that has been pruned since.
      if (folder === "") return parseTree((await Promise.all([read(treeish), read(`${treeish}^{tree}`)]))[1]);
      const found = await entry(folder);
      return found?.mode === MODE.folder ? parseTree(await read(found.oid)) : undefined;
    });
    async function entry(path: string): Promise<TreeEntry | undefined> {
      const slash = path.lastIndexOf("/");
      return (await listing(path.slice(0, Math.max(slash, 0))))?.entry(path.slice(slash + 1));
    }
    return {
      names: async (folder) => (await listing(folder))?.names() ?? [],
      entry,
      content: blob,
      paths: () => gitFields(target, ["ls-tree", "-r", "-z", "--name-only", "--full-tree", treeish]),
    };
  }

  function close(): void {
    if (!isClosed) catFile?.close();
    isClosed = true;
  }

  return { tree, blob, [Symbol.dispose]: close };
}

interface Listing {
  names(): string[];
  entry(name: string): TreeEntry | undefined;
}

/** A tree is a run of `<mode> <name>\0<raw id>`. A patch needs few of its entries, so each is decoded on demand. */
function parseTree({ oid, content }: GitObject): Listing {
  const bytes = content.toString("latin1");
  const idAt = (start: number): number => bytes.indexOf("\0", start) + 1;
  const starts = new Map<string, number>();
  for (let start = 0; start < bytes.length; start = idAt(start) + oid.length / 2)
    starts.set(content.toString("utf8", bytes.indexOf(" ", start) + 1, idAt(start) - 1), start);
  return {
    names: () => [...starts.keys()],
    entry(name) {
      const start = starts.get(name);
      if (start === undefined) return undefined;
      return {
        mode: canonicalMode(bytes.slice(start, bytes.indexOf(" ", start))),
        oid: content.toString("hex", idAt(start), idAt(start) + oid.length / 2),
      };
    },
  };
}

/** Old repositories hold modes such as 100664 and 040000, which git reads as the usual ones. */
function canonicalMode(mode: string): string {
  if (!mode.startsWith("100")) return mode.replace(/^0/, "");
  return Number.parseInt(mode, 8) & 0o100 ? MODE.executable : MODE.file;
}

function missing(name: string): never {
  const oid = name.replace("^{tree}", "");
  throw new PatchgateError(
    "WORKSPACE_PRECONDITION_FAILED",
    `The git object ${oid} is missing: git has pruned it, or a partial clone has not fetched it.`,
    [
      "Fetch it, or submit the change again on today's HEAD.",
      operationStep("task_result", {}, "read a stored proposal's diff"),
    ],
    { missing_object: oid },
  );
}
