import { posix } from "node:path";
import { PatchgateError } from "../base/errors.ts";
import { fit, jsonLength } from "../base/page.ts";
import { readablePath } from "./paths.ts";
import { loadFile, pageOfExcerpt, type LoadedFile } from "./read-file.ts";
import type { InstructionFile, TreeLayout } from "./results.ts";
import type { ReadSource } from "./source.ts";

const INSTRUCTION_FILES = [
  "AGENTS.md",
  "CLAUDE.md",
  "GEMINI.md",
  ".github/copilot-instructions.md",
  ".cursorrules",
];
const GUIDE = /(^|\/)(AGENTS|CLAUDE|GEMINI|CONTRIBUTING)\.md$/;

/** When the tree does not fit, the top level comes first, and the folders share what is left evenly. */
export async function readLayout({ files, rules }: ReadSource, room: number): Promise<TreeLayout> {
  const levels = new Map<string, Set<string>>();
  const guides: string[] = [];
  for await (const path of files.list("")) {
    const [, top = "", second] = /^([^/]+\/?)([^/]+\/?)?/.exec(path) ?? [];
    const children = levels.get(top) ?? new Set();
    levels.set(top, second === undefined ? children : children.add(top + second));
    if (GUIDE.test(path) && !INSTRUCTION_FILES.includes(path) && !rules.isProtected(path)) guides.push(path);
  }
  const ranked = [...levels]
    .flatMap(([top, children]) =>
      [top, ...children].filter((path) => !rules.isProtected(path)).map((path, rank) => ({ path, rank })),
    )
    .toSorted((a, b) => a.rank - b.rank)
    .map(({ path }) => path);
  const tree = fit(ranked, room).toSorted();
  return {
    tree,
    tree_omitted: ranked.length - tree.length || undefined,
    other_instructions: guides.length > 0 ? fit(guides, room / 8) : undefined,
  };
}

/**
 * The project's notes for agents. A link is followed once, inside the repository. Files with the same content are given
 * once.
 */
export async function readInstructions(source: ReadSource, room: number): Promise<InstructionFile[]> {
  const found = new Map<string, LoadedFile>();
  for (const name of INSTRUCTION_FILES) {
    const file = await loadIfReadable(source, name, room);
    if (file && !found.has(file.facts.sha256)) found.set(file.facts.sha256, file);
  }
  let left = room;
  return [...found.values()].flatMap(({ facts, excerpt }, index) => {
    if (!excerpt) return [];
    const page = {
      path: facts.path,
      ...pageOfExcerpt(excerpt, Math.max(Math.floor(left / (found.size - index)) - 300, 100)),
    };
    left -= jsonLength(page);
    return [page];
  });
}

async function loadIfReadable(
  source: ReadSource,
  name: string,
  room: number,
): Promise<LoadedFile | undefined> {
  try {
    const entry = await source.files.entry(readablePath(source, name));
    if (entry.kind === "absent") return undefined;
    const path = entry.kind === "symlink" ? posix.join(posix.dirname(name), entry.target) : name;
    return await loadFile(source, { path: readablePath(source, path) }, room);
  } catch (error) {
    if (error instanceof PatchgateError) return undefined;
    throw error;
  }
}
