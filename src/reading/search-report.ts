import { PatchgateError } from "../base/errors.ts";
import { operationStep } from "../base/next-step.ts";
import { bounded } from "../base/page.ts";
import { missingPath } from "./open-file.ts";
import type { SearchResult, Unsearched } from "./results.ts";
import { differencesFromHead, type ReadSource } from "./source.ts";
import { findGaps, findUnsearched, type SearchScope } from "./unsearched.ts";

type Coverage = Pick<
  SearchResult,
  "incomplete" | "not_searched" | "not_searched_omitted" | "protected_files"
>;

/** What a search that had matches could not look into. */
export async function reportGaps(source: ReadSource, scope: SearchScope, room: number): Promise<Coverage> {
  return listed(source, await findGaps(source, scope), room);
}

/** Why a search may have found nothing. A path that is not there is refused. */
export async function explainNoMatch(
  source: ReadSource,
  scope: SearchScope,
  room: number,
): Promise<Coverage> {
  const { files, rules } = source;
  const all: string[] = [];
  for await (const path of files.list(scope.folder)) all.push(path);
  if (all.length === 0 && scope.folder !== "" && (await files.gaps(scope.folder)).length === 0) {
    throw await missingScope(source, scope.folder);
  }
  const included = all.filter((path) => scope.includes(path));
  const visible = included.filter((path) => !rules.isProtected(path));
  return {
    ...(all.length > 0 &&
      included.length === 0 && {
        incomplete: "The glob matches no file. One with a slash starts at the repository's root.",
      }),
    ...listed(source, await findUnsearched(source, scope, visible), room),
    protected_files: included.length - visible.length || undefined,
  };
}

async function missingScope(source: ReadSource, path: string): Promise<PatchgateError> {
  if (!(await differencesFromHead(source, [path]))?.length) return missingPath(source, path);
  return new PatchgateError(
    "INVALID_ARGUMENT",
    `${path} does not exist at ${source.at}.`,
    ["It is not committed yet.", operationStep("search_workspace", { path, at: "work_tree" }, "search it")],
    { rule: "missing_file" },
  );
}

function listed({ rules }: ReadSource, unsearched: Unsearched[], room: number): Coverage {
  const visible = unsearched.filter(({ path }) => !rules.isProtected(path));
  return visible.length > 0 ? bounded("not_searched", visible, room) : {};
}
