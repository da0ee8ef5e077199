import { z } from "zod";
import { MODE } from "../../src/base/tree.ts";
import { normalizeArguments } from "../../src/mcp/arguments.ts";
import { editSchema } from "../../src/patch/edits.ts";
import { diffFromText, takePatch } from "../../src/patch/intake.ts";
import { pathRules } from "../../src/patch/path-rules.ts";
import { intakeOptions } from "../../src/changes/proposals/intake.ts";
import { ROOT } from "../support/damage.ts";

const editsSchema = z.object({ edits: z.array(editSchema) });

export function bufferOfFile(file) {
  return Buffer.from(file.symlink ?? file.text ?? file, file.encoding);
}

/** A TreeView over files in the case format. A file's path serves as its object id. */
export function memoryTree(files) {
  const folders = new Map();
  for (const [path, file] of Object.entries<any>(files)) {
    const names = path.split("/");
    const mode = file.symlink ? MODE.symlink : file.executable ? MODE.executable : MODE.file;
    names.forEach((name, depth) => {
      const folder = names.slice(0, depth).join("/");
      if (!folders.has(folder)) folders.set(folder, new Map());
      folders.get(folder).set(name, { mode: depth === names.length - 1 ? mode : MODE.folder, oid: path });
    });
  }
  return {
    names: async (folder) => [...(folders.get(folder)?.keys() ?? [])],
    entry: async (path) => folders.get(path.split("/").slice(0, -1).join("/"))?.get(path.split("/").at(-1)),
    content: async (oid) => bufferOfFile(files[oid]),
    paths: async () => Object.keys(files),
  };
}

/** Takes a diff (a string or a Buffer) or a list of edits, as a workspace at ROOT would. */
export async function take(tree, patch, rules = {}, { folder, ...options }: any = {}) {
  const source = Array.isArray(patch)
    ? editsSchema.parse(normalizeArguments(editsSchema, { edits: patch }))
    : { ...(typeof patch === "string" ? diffFromText(patch) : { diff: patch }), folder };
  return takePatch(source, tree, pathRules(rules), { ...intakeOptions({ root: ROOT } as any), ...options });
}

/** The text of each file that a patch changes. */
export async function textsOf(result) {
  return Object.fromEntries((await result).files.map(({ path, content }) => [path, content.toString()]));
}

export function refusalOf(result): Promise<any> {
  return result.then(
    () => Promise.reject(new Error("It was accepted.")),
    (error) => (error.name === "PatchgateError" ? error : Promise.reject(error)),
  );
}
