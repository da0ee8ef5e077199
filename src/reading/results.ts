import * as z from "zod";
import { errorBodySchema } from "../base/errors.ts";
import type { WithImages } from "../base/images.ts";

/** The limit that cut a result short. */
const cutBy = z.enum(["result_size", "limit", "deadline"]).optional();
const count = z.int().optional();
/** Present when a likely secret was masked. It says how to treat those lines. */
const redacted = z.string().optional();

/** How every result starts: what was read, and where the files on disk are not that. */
const readHeadingSchema = z.object({
  at: z.string(),
  /** The commit that was read, or that the work tree stands on. */
  commit: z.string(),
  work_tree_differs: z.union([z.array(z.string()), z.literal("unknown")]).optional(),
  work_tree_differs_omitted: count,
});
export type ReadHeading = z.infer<typeof readHeadingSchema>;

export const differenceSchema = z.object({
  /** An untracked folder ends in a slash. */
  path: z.string(),
  state: z.enum(["modified", "added", "deleted", "untracked", "conflicted"]),
  staged: z.boolean(),
});
export type WorkTreeDifference = z.infer<typeof differenceSchema>;

const fileFactsSchema = z.object({
  path: z.string(),
  size: z.int(),
  sha256: z.string(),
  kind: z.enum(["text", "image", "binary"]),
  total_lines: count,
  note: z.string().optional(),
});
export type FileFacts = z.infer<typeof fileFactsSchema>;

const textPageSchema = z.object({
  start_line: z.int(),
  end_line: z.int(),
  /** Such as `3, 10-35`. */
  redacted_lines: z.string().optional(),
  cut_by: cutBy,
  next_line: count,
  next_offset: count,
  text: z.string(),
});
export type TextPage = z.infer<typeof textPageSchema>;

const unreadFileSchema = z.object({ path: z.string(), error: errorBodySchema });
export type UnreadFile = z.infer<typeof unreadFileSchema>;

export const readResultSchema = readHeadingSchema.extend({
  redacted,
  files: z.array(z.union([unreadFileSchema, fileFactsSchema.extend(textPageSchema.partial().shape)])),
});
export type ReadResult = z.infer<typeof readResultSchema> & WithImages;

const searchMatchSchema = z.object({
  path: z.string(),
  line: count,
  text: z.string().optional(),
  before: z.array(z.string()).optional(),
  after: z.array(z.string()).optional(),
  redacted: z.literal(true).optional(),
  note: z.string().optional(),
});
export type SearchMatch = z.infer<typeof searchMatchSchema>;

const unsearchedSchema = z.object({
  /** An ignored folder ends in a slash. */
  path: z.string(),
  reason: z.enum(["submodule", "utf16", "sparse", "ignored", "symlink", "binary"]),
});
export type Unsearched = z.infer<typeof unsearchedSchema>;

export const searchResultSchema = readHeadingSchema.extend({
  incomplete: z.string().optional(),
  not_searched: z.array(unsearchedSchema).optional(),
  not_searched_omitted: count,
  protected_files: count,
  redacted,
  cut_by: cutBy,
  next_offset: count,
  matches: z.array(searchMatchSchema),
});
export type SearchResult = z.infer<typeof searchResultSchema>;

export const commitSummarySchema = z.object({
  commit: z.string(),
  author: z.string(),
  date: z.string(),
  subject: z.string(),
});
export type CommitSummary = z.infer<typeof commitSummarySchema>;

const blameSchema = z.object({
  path: z.string(),
  total_lines: z.int(),
  redacted,
  cut_by: cutBy,
  next_line: count,
  commits: z.array(commitSummarySchema),
  lines: z.array(
    z.object({ line: z.int(), commit: z.string(), text: z.string(), redacted: z.literal(true).optional() }),
  ),
});
export type Blame = z.infer<typeof blameSchema>;

const diffPageSchema = z.object({
  /** On the first page only. */
  files: z.array(z.object({ path: z.string(), status: z.enum(["added", "deleted", "modified"]) })).optional(),
  files_omitted: count,
  protected_files: count,
  redacted,
  cut_by: cutBy,
  next_offset: count,
  diff: z.string(),
});
export type DiffPage = z.infer<typeof diffPageSchema>;

/** Each view fills its own fields. A log has `commits`, a blame `lines` too, and the other two a `diff`. */
export const historyResultSchema = readHeadingSchema.extend({
  /** The commit at which a range starts. */
  from: z.string().optional(),
  parents: z.array(z.string()).optional(),
  author: z.string().optional(),
  date: z.string().optional(),
  message: z.string().optional(),
  not_compared: z.array(z.string()).optional(),
  not_compared_omitted: count,
  ...blameSchema.partial().shape,
  ...diffPageSchema.partial().shape,
});
export type HistoryResult = z.infer<typeof historyResultSchema>;

export const layoutSchema = z.object({
  /** Two levels. A folder ends in a slash. */
  tree: z.array(z.string()),
  tree_omitted: count,
  /** Instruction files of subfolders, and guides for contributors. */
  other_instructions: z.array(z.string()).optional(),
});
export type TreeLayout = z.infer<typeof layoutSchema>;

export const instructionFileSchema = textPageSchema.extend({ path: z.string() });
export type InstructionFile = z.infer<typeof instructionFileSchema>;
