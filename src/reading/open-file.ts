import { PatchgateError, type Hint } from "../base/errors.ts";
import { operationStep } from "../base/next-step.ts";
import { parentFolders } from "../base/paths.ts";
import { clip } from "../base/text.ts";
import { GitError } from "../base/git/run.ts";
import { suggestPaths } from "../patch/suggest-paths.ts";
import { redact } from "../base/secrets/scan.ts";
import { firstIgnored } from "./ignored.ts";
import { MAX_FILE_BYTES, mebibytes } from "./limits.ts";
import type { ReadSource } from "./source.ts";

/** A regular file's bytes. Anything else is refused, with what it is and where to look instead. */
export async function openFile(source: ReadSource, path: string): Promise<Buffer> {
  const entry = await source.files.entry(path);
  switch (entry.kind) {
    case "file":
      if (entry.content) return entry.content;
      throw new PatchgateError(
        "LIMIT_EXCEEDED",
        `${path} has ${mebibytes(entry.size)}, and files are read up to ${mebibytes(MAX_FILE_BYTES)}.`,
        "Ask the user for the part that you need.",
        { size: entry.size },
      );
    case "unavailable":
      throw new PatchgateError(
        "WORKSPACE_PRECONDITION_FAILED",
        `${path} cannot be read at ${source.at}: ${entry.reason}.`,
        source.kind === "work_tree"
          ? "Read it at HEAD."
          : source.command
            ? "Read it at the newest command, or run this one again."
            : "Patchgate never fetches. Ask the user to check it out.",
      );
    case "symlink":
      throw notAFile(
        "symlink",
        await linkMessage(path, entry.target),
        "If the target is in the repository, read that.",
      );
    case "submodule":
      throw notAFile("submodule", `${path} is a submodule.`, "It must be a workspace of its own to be read.");
    case "folder":
      throw notAFile(
        "folder",
        `${path || "."} is a folder.`,
        operationStep("search_workspace", { mode: "name", path }, "list it"),
      );
    case "absent":
      throw await missingPath(source, path);
  }
}

function notAFile(rule: string, message: string, hint: Hint): PatchgateError {
  return new PatchgateError("INVALID_ARGUMENT", message, hint, { rule });
}

async function linkMessage(path: string, target: string): Promise<string> {
  return `${path} is a symlink to ${JSON.stringify(clip(await redact(target), 200))}, and links are not followed.`;
}

/** Why nothing is at a path, and where to look instead. */
export async function missingPath(source: ReadSource, path: string): Promise<PatchgateError> {
  for (const folder of parentFolders(path)) {
    const entry = await source.files.entry(folder);
    if (entry.kind === "symlink")
      return notAFile("symlink", await linkMessage(folder, entry.target), "Use the real path.");
    if (entry.kind === "submodule") {
      return notAFile(
        "submodule",
        `${path} is in a submodule.`,
        "It must be a workspace of its own to be read.",
      );
    }
    if (entry.kind !== "folder") break;
  }
  const message = `${path} does not exist at ${source.at}`;
  if (source.command || !(await isIgnored(source, path)))
    return notAFile("missing_file", `${message}.`, await whereElse(source, path));
  const hint = "Ignored files are not read, since local credentials tend to live there.";
  return notAFile("missing_file", `${message}: git ignores it.`, hint);
}

async function isIgnored({ store }: ReadSource, path: string): Promise<boolean> {
  try {
    return (await firstIgnored(store.repository, [path])) !== undefined;
  } catch (error) {
    // Git does not judge a path that lies behind a link on disk.
    if (error instanceof GitError) return false;
    throw error;
  }
}

const listings = new WeakMap<ReadSource, string[]>();

async function filesAndFolders({ files }: ReadSource): Promise<string[]> {
  const known = new Set<string>();
  for await (const path of files.list("")) for (const each of [path, ...parentFolders(path)]) known.add(each);
  return [...known];
}

async function whereElse(source: ReadSource, path: string): Promise<Hint> {
  const [, file, first, last] = /^(.+?)(?::|#L)(\d{1,9})(?:[-:]L?(\d{1,9}))?$/.exec(path) ?? [];
  if (file !== undefined) {
    const range = {
      path: file,
      start_line: Number(first),
      end_line: last === undefined ? undefined : Number(last),
    };
    return operationStep("read_files", { files: [range] }, "read those lines");
  }
  const known = listings.get(source) ?? (await filesAndFolders(source));
  listings.set(source, known);
  const likely = suggestPaths(path, known).find(
    (other) => !source.rules.isProtected(other) && !source.rules.isProtected(`${other}/`),
  );
  return likely
    ? `Did you mean ${JSON.stringify(likely)}?`
    : operationStep("search_workspace", { mode: "name" }, "find it");
}
