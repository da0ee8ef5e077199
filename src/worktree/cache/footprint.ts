import { posix } from "node:path";
import * as z from "zod";
import { MODE, type Change } from "../../base/tree.ts";

/** What a preparation looked at in the tree that it ran on. */
export const footprintSchema = z.object({
  /** The tracked files that it read, each with the time of modification that it saw. */
  read: z.record(z.string(), z.number()),
  /** The folders that it listed. The top level is ".". */
  listed: z.array(z.string()),
  /** From its arguments and the files that it read. Any of them may name a file that it looked for in vain. */
  words: z.array(z.string()),
});

export type PreparationFootprint = z.infer<typeof footprintSchema>;

const SOURCE = /^[^.].*\.(md|rst|txt|[cm]?[jt]sx?|py|rb|go|rs|[ch](pp)?|cc|java|kt|s?css|html|vue|svelte)$/;
const RUN_BY_CONVENTION = /config|setup|build|install|customize|requirements|constraints|cmakelists|file\./i;

/** Gives a test of whether the same preparation could have gone otherwise after a change to the tree. */
export function noticedBy({ read, listed, words }: PreparationFootprint): (change: Change) => boolean {
  const readPaths = Object.keys(read);
  const listedFolders = new Set(listed);
  const visitedFolders = new Set([".", ...readPaths.map((path) => posix.dirname(path))]);
  const names = new Set([...words, ...readPaths.map((path) => posix.basename(path))]);

  // Looking for a file that does not exist leaves no trace. So an added or removed name counts, unless it is plainly an
  // ordinary source file.
  function mayBeLookedFor(path: string, isFolder: boolean): boolean {
    const { base, name } = posix.parse(path);
    const folder = posix.dirname(path);
    if (listedFolders.has(folder) || names.has(base) || names.has(name) || path.startsWith(".")) return true;
    const isOrdinary = isFolder ? !base.startsWith(".") : SOURCE.test(base) && !RUN_BY_CONVENTION.test(base);
    return visitedFolders.has(folder) && !isOrdinary;
  }

  return ({ path, before, after }) => {
    // In a diff, git writes a folder's mode with a leading zero.
    const modes = [before, after].map((entry) => entry?.mode.replace(/^0/, ""));
    if (Object.hasOwn(read, path) || modes.includes(MODE.submodule)) return true;
    if (posix.basename(path).toLowerCase() === ".gitattributes") return true;
    return before?.mode !== after?.mode && mayBeLookedFor(path, modes.includes(MODE.folder));
  };
}
