import type { Hint } from "../base/errors.ts";
import type { OwnerStep } from "../base/schemas/owner-step.ts";
import type { Change, FileContent, TreeView } from "../base/tree.ts";
import { needsNoFile } from "./apply-edits.ts";
import { lineAt } from "./bytes.ts";
import { readEdits, type Edit } from "./edits.ts";
import { parseDiff } from "./formats/parse.ts";
import { limitFileCount, limitSize } from "./limits.ts";
import { addsFile, byPath, type Patch } from "./model.ts";
import { likeliestOrigins, unclearOrigin, type Named } from "./origins.ts";
import type { PathRules } from "./path-rules.ts";
import { NO_CHANGE } from "./policy.ts";
import { patchError, type Problem } from "./problems.ts";
import { withQuotes, type Redact } from "./quotes.ts";
import { PatchReport, type Repair } from "./report.ts";
import { applyPatch, type PatchOutcome } from "./rewrites.ts";
import { stepFor } from "./steps/declared.ts";
import { readSteps } from "./steps/read-steps.ts";
import { noSuchFile, rearrange, type Rearrangement } from "./steps/rearrangement.ts";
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
  /** They come before the patch. */
  steps?: readonly OwnerStep[];
  /** Gives the advice for a refused patch that these steps would make acceptable. */
  offer?: (steps: OwnerStep[], taken: TakenPatch) => Promise<Hint>;
}

export interface TakenPatch {
  steps: Rearrangement;
  /** What the steps change in the tree. The files and removals lie on top of that. */
  rearranged: Change[];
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

/** Works out what owner steps and then a patch do to a tree. Throws with every problem at once. */
export async function takePatch(
  source: PatchSource | undefined,
  tree: TreeView,
  rules: PathRules,
  options: IntakeOptions = {},
): Promise<TakenPatch> {
  const taken = await attempt(source, tree, rules, options);
  if (!Array.isArray(taken)) return taken;
  const declared = taken.filter(stepFor);
  if (declared.length === 0) throw patchError(taken);

  // The patch stays refused. A trial tells whether it would be accepted with those parts as steps.
  const distinct = new Map(
    declared.flatMap((problem) => stepFor(problem) ?? []).map((step) => [JSON.stringify(step), step]),
  );
  const steps = [...(options.steps ?? []), ...distinct.values()];
  const trial = await attempt(source, tree, rules, { ...options, steps });
  if (Array.isArray(trial)) throw patchError([...declared, ...trial.filter((problem) => !stepFor(problem))]);
  throw patchError(declared, await options.offer?.(steps, trial));
}

async function attempt(
  source: PatchSource | undefined,
  before: TreeView,
  rules: PathRules,
  { root, redact, deletable = () => false, verbatim = false, steps: given = [] }: IntakeOptions,
): Promise<TakenPatch | Problem[]> {
  const parsed = new PatchReport();
  const steps = await readSteps(given, before, root, parsed);
  const { tree, changes, problems } = await rearrange(steps, before, rules);
  // What a patch does on top of steps that cannot be made says nothing.
  if (parsed.problems.length + problems.length > 0)
    return withSuggestions([...parsed.problems, ...problems], before, rules);

  const patch = readSource(source, root, parsed);
  const names = namesIn(patch, parsed);
  limitFileCount(names.length);
  // A patch that names a file by its absolute path was not written from a subfolder.
  const isAbsolute = parsed.repairs.some(({ kind }) => kind === "absolute_path");
  const folder = source && "diff" in source ? source.folder : undefined;
  const origins = await likeliestOrigins(names, tree, isAbsolute ? {} : { root, folder });
  const outcomes = await Promise.all(
    origins.map((origin) => applyPatch(patch, parsed, origin, { tree, steps, rules, deletable, verbatim })),
  );

  const [fitting, second] = outcomes.filter(({ report }) => report.problems.length === 0);
  // Also when the patch is refused anyway: the steps that are offered must not name the wrong file.
  if (second || (!fitting && origins.length > 1 && parsed.problems.some(stepFor)))
    return [unclearOrigin(names, origins)];
  if (!fitting) return withSuggestions(await problemsOf(outcomes, redact), tree, rules);
  const { files, removed, warnings, report, damaged } = fitting;
  const present = new Set([...files, ...changes].map(({ path }) => path));
  const absent = [];
  for (const path of steps.executables)
    if (!present.has(path) && !(await tree.entry(path))) absent.push(noSuchFile(path));
  if (damaged.length + absent.length > 0) return [...damaged, ...absent];
  if (files.length + removed.length + changes.length === 0) return [NO_CHANGE];
  return {
    steps,
    rearranged: changes,
    files,
    removed,
    repairs: report.repairs,
    warnings,
    subject: parsed.subject,
  };
}

function readSource(source: PatchSource | undefined, root: string | undefined, report: PatchReport): Patch {
  if (!source) return { sections: [], blocks: [], edits: [], retractions: 0 };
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
