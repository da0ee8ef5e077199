import type { FileContent, TreeView } from "../base/tree.ts";
import { needsNoFile } from "./apply-edits.ts";
import { lineAt } from "./bytes.ts";
import { readEdits, type Edit } from "./edits.ts";
import { parseDiff } from "./formats/parse.ts";
import { limitFileCount, limitSize } from "./limits.ts";
import { addsFile, byPath, type Patch } from "./model.ts";
import { likeliestOrigins, unclearOrigin, type Named } from "./origins.ts";
import { ownerSteps } from "./owner-steps.ts";
import type { PathRules } from "./path-rules.ts";
import { NO_CHANGE } from "./policy.ts";
import { patchError, type Problem } from "./problems.ts";
import { withQuotes, type Redact } from "./quotes.ts";
import { PatchReport, type Repair } from "./report.ts";
import { applyPatch, type PatchOutcome } from "./rewrites.ts";
import { suggestPaths } from "./suggest-paths.ts";
import type { Warning } from "./warning.ts";

/** A diff's `folder` is the one that it was given in, from the root. Its paths may start there. */
export type PatchSource = { diff: Buffer; folder?: string } | { edits: Edit[] };

export interface IntakeOptions {
  /** The repository's real path, so that an absolute path inside it can be read. */
  root?: string;
  /** Without it, a refusal quotes no file. */
  redact?: Redact;
  /** Whether a file may be deleted without breaking the policy, such as one that only the parent proposal added. */
  deletable?: (path: string) => boolean;
  /** Text that looks damaged is meant as it is. */
  verbatim?: boolean;
}

interface TakenPatch {
  /** The new content of each file that changes, in the patch's order. */
  files: FileContent[];
  /** The deletable files that the patch deletes. */
  removed: string[];
  repairs: Repair[];
  /**
   * Warnings that only the patch's text can show, such as a possible draft. Warnings about the result come from
   * judging the tree.
   */
  warnings: Warning[];
  /** A mail's subject. */
  subject: string | undefined;
}

/** Each suggestion compares a path with every tracked one. */
const PATHS_SUGGESTED_FOR = 20;

/** A diff that arrived as a string. Encoding would silently turn half of a surrogate pair into U+FFFD. */
export function diffFromText(text: string): PatchSource {
  const at = text.search(/\p{Cs}/u);
  if (at < 0) return { diff: Buffer.from(text) };
  const message = "The line has half of a surrogate pair, which UTF-8 cannot hold.";
  throw patchError([{ rule: "syntax", path: null, patch_line: lineAt(text, at), message }]);
}

/** Works out what a patch does to a tree. Throws with every problem at once. */
export async function takePatch(
  source: PatchSource,
  tree: TreeView,
  rules: PathRules,
  { root, redact, deletable = () => false, verbatim = false }: IntakeOptions = {},
): Promise<TakenPatch> {
  const parsed = new PatchReport();
  const patch = readSource(source, root, parsed);
  const names = namesIn(patch, parsed);
  limitFileCount(names.length);
  // A patch that names a file by its absolute path was not written from a subfolder.
  const isAbsolute = parsed.repairs.some(({ kind }) => kind === "absolute_path");
  const folder = "diff" in source ? source.folder : undefined;
  const origins = await likeliestOrigins(names, tree, isAbsolute ? {} : { root, folder });
  const outcomes = await Promise.all(
    origins.map((origin) => applyPatch(patch, parsed, origin, { tree, rules, deletable, verbatim })),
  );

  const [fitting, second] = outcomes.filter(({ report }) => report.problems.length === 0);
  // Also when the patch is refused anyway: the command that the owner is told to run must not name the wrong file.
  if (second || (!fitting && origins.length > 1 && ownerSteps(parsed.problems).length > 0))
    throw patchError([unclearOrigin(names, origins)]);
  if (!fitting) throw patchError(await withSuggestions(await problemsOf(outcomes, redact), tree, rules));
  const { files, removed, warnings, report, damaged } = fitting;
  if (damaged.length > 0) throw patchError(damaged);
  if (files.length + removed.length === 0) throw patchError([NO_CHANGE]);
  return { files, removed, repairs: report.repairs, warnings, subject: parsed.subject };
}

function readSource(source: PatchSource, root: string | undefined, report: PatchReport): Patch {
  if ("edits" in source)
    return { sections: [], blocks: [], edits: readEdits(source.edits, root, report), retractions: 0 };
  limitSize(source.diff.length);
  return parseDiff(source.diff, root, report);
}

/** Every file that the patch names, also in a part that is refused already. */
function namesIn({ sections, blocks, edits }: Patch, { problems }: PatchReport): Named[] {
  const names = [
    ...sections.map((section) => ({ path: section.path, creates: addsFile(section) })),
    ...[...blocks, ...edits].map((edit) => ({ path: edit.path, creates: needsNoFile(edit) })),
    ...problems.flatMap(({ path }) => (path === null ? [] : { path, creates: false })),
  ];
  return [...byPath(names).values()].flatMap((own) => own.slice(0, 1));
}

/** The problems under each origin. Those of the patch's text are the same under all, and are listed once. */
async function problemsOf(outcomes: readonly PatchOutcome[], redact: Redact | undefined): Promise<Problem[]> {
  const faults = outcomes.flatMap(({ report, damaged }, index) =>
    [...report.problems, ...damaged].filter(
      ({ path, patch_line }) => index === 0 || (path !== null && !patch_line),
    ),
  );
  return withQuotes(faults, new Map(outcomes.flatMap(({ originals }) => [...originals])), redact);
}

async function withSuggestions(problems: Problem[], tree: TreeView, rules: PathRules): Promise<Problem[]> {
  const unknown = problems.filter(({ rule }) => rule === "missing_file").slice(0, PATHS_SUGGESTED_FOR);
  const known = unknown.length > 0 ? await tree.paths() : [];
  return problems.map((problem) => {
    if (!unknown.includes(problem)) return problem;
    const suggestions = suggestPaths(problem.path ?? "", known).filter((path) => !rules.isProtected(path));
    if (suggestions.length === 0) return problem;
    return { ...problem, message: `${problem.message} Did you mean "${suggestions[0]}"?`, suggestions };
  });
}
