import * as z from "zod";
import { enterWorkspace, expandTaskId } from "../../changes/proposals/enter.ts";
import { historyResultSchema, readResultSchema, searchResultSchema } from "../../reading/results.ts";
import { id, offset } from "../arguments.ts";
import { defineOperation } from "../definition.ts";
import { viewWorkspace, workspaceViewSchema } from "../view/workspace.ts";
import { type Context, roomOf } from "../../workspaces/context.ts";
import { HISTORY_VIEWS, historySource, readHistory } from "../../reading/history.ts";
import { readFiles } from "../../reading/read.ts";
import { SEARCH_MODES, searchWorkspace } from "../../reading/search.ts";
import { withSource, type ReadSource, type SourceOptions } from "../../reading/source.ts";
import type { Workspace } from "../../workspaces/workspace.ts";

const at = z
  .string()
  .optional()
  .describe("HEAD (default), work_tree, a commit, or the task_id of a proposal or command.");
const lines = { start_line: z.int().min(0).optional(), end_line: z.int().optional() };
const limit = z.int().min(1).optional();

/** One item is as good as a list of one, and a bare path as good as `{path}`. */
const asList = (value: unknown): unknown => (Array.isArray(value) ? value : [value]);
const asFile = (value: unknown): unknown => (typeof value === "string" ? { path: value } : value);
const file = z.strictObject({ path: z.string(), ...lines, offset: z.int().min(0).optional() });

async function reading<Result>(
  context: Context,
  { workspace_id, ...options }: { workspace_id: string } & SourceOptions,
  read: (source: ReadSource, workspace: Workspace) => Promise<Result>,
): Promise<Result> {
  const workspace = await enterWorkspace(context, workspace_id);
  return withSource(context, workspace, { ...options, at: wholePlace(context, options.at) }, (source) =>
    read(source, workspace),
  );
}

export const readingOperations = {
  workspace_snapshot: defineOperation({
    description:
      "Start or resume work here: HEAD, status, layout, the project's instructions, recent commits, the profile and open tasks.",
    effect: "reads",
    principal: "model",
    input: { workspace_id: id, at },
    output: workspaceViewSchema,
    run: (context, input) =>
      reading(context, input, (source, workspace) => viewWorkspace(context, workspace, source)),
  }),
  read_files: defineOperation({
    description:
      "Read up to 30 files or images. Text is exact, so it can be copied into old_text. To go on after a cut, pass next_line as start_line.",
    effect: "reads",
    principal: "model",
    input: {
      workspace_id: id,
      paths: z.preprocess(asList, z.array(z.string())).optional().describe("Whole files."),
      files: z
        .preprocess(asList, z.array(z.preprocess(asFile, file)))
        .optional()
        .describe("Ranges of lines."),
      at,
    },
    output: readResultSchema,
    run: (context, { paths = [], files = [], ...input }) =>
      reading(context, input, (source) =>
        readFiles(source, [...paths.map((path) => ({ path })), ...files], roomOf(context)),
      ),
  }),
  search_workspace: defineOperation({
    description:
      "Search file contents for literal text (the default) or by mode regex, or find and list files (mode name).",
    effect: "reads",
    principal: "model",
    input: {
      workspace_id: id,
      query: z.string().max(2000).optional(),
      mode: z.enum(SEARCH_MODES).optional(),
      path: z.string().optional().describe("Only this folder or file."),
      glob: z.string().max(500).optional().describe("Such as *.ts."),
      ignore_case: z.boolean().optional(),
      context: z.int().min(0).max(10).optional().describe("Lines around a match."),
      at,
      limit,
      offset,
    },
    output: searchResultSchema,
    run: (context, input) =>
      reading(context, input, (source) => searchWorkspace(source, input, roomOf(context))),
  }),
  git_history: defineOperation({
    description:
      "view log (default), commit (the one that `at` names, with its diff), blame (needs path) or diff (uncommitted changes, or with at: main..HEAD).",
    effect: "reads",
    principal: "model",
    input: {
      workspace_id: id,
      view: z.enum(HISTORY_VIEWS).optional(),
      at,
      path: z.string().optional(),
      ...lines,
      limit,
      offset,
    },
    output: historyResultSchema,
    run: (context, input) =>
      reading(context, { ...input, ...historySource(input) }, (source) =>
        readHistory(source, input, roomOf(context)),
      ),
  }),
};

/**
 * Expands the start of a task's id. Fewer than the 8 characters that we print could just as well start a commit's id.
 */
function wholePlace(context: Context, place: string | undefined): string | undefined {
  return place !== undefined && place.length >= 8 ? expandTaskId(context, place) : place;
}
