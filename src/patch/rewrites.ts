import { MODE, type FileContent, type TreeView } from "../base/tree.ts";
import { applyEdits, needsNoFile } from "./apply-edits.ts";
import { bufferOf, bytesOf, lineAt, type Bytes } from "./bytes.ts";
import { collisions, obstacle } from "./collisions.ts";
import { findDamage, type Damage } from "./damage/damage.ts";
import { findDrafts } from "./drafts.ts";
import { byPath, type Patch } from "./model.ts";
import type { Origin } from "./origins.ts";
import type { PathRules } from "./path-rules.ts";
import { binaryProblems, contentProblems, pathProblems } from "./policy.ts";
import type { Problem } from "./problems.ts";
import { withoutRepeats } from "./repeats.ts";
import { PatchReport } from "./report.ts";
import { applySections, resolvePath, startsFromNothing } from "./sections.ts";
import { isCovered } from "./steps/declared.ts";
import type { Rearrangement } from "./steps/rearrangement.ts";
import { warning, type Warning } from "./warning.ts";

/** All that a patch asks of one file, whatever its form. */
interface Rewrite {
  path: string;
  mayCreate: boolean;
  /** It sets the file's whole text, without quoting what that replaces. */
  overwrites: boolean;
  apply(content: Bytes | undefined): Bytes;
}

interface Target {
  /** With the steps carried out. */
  tree: TreeView;
  steps: Rearrangement;
  rules: PathRules;
  deletable(path: string): boolean;
  verbatim: boolean;
}

export interface PatchOutcome {
  files: FileContent[];
  removed: string[];
  warnings: Warning[];
  report: PatchReport;
  /** Apart from the report, since damage does not tell which origin a patch was written for. */
  damaged: Problem[];
  /** The files that were read, as the tree has them. */
  originals: Map<string, Buffer>;
}

/**
 * Applies a patch in memory, with its paths read from one origin. `parsed` holds the problems and repairs found while
 * parsing it.
 */
export async function applyPatch(
  patch: Patch,
  parsed: PatchReport,
  origin: Origin,
  target: Target,
): Promise<PatchOutcome> {
  const { tree } = target;
  const report = new PatchReport();
  const outcome: PatchOutcome = {
    files: [],
    removed: [],
    warnings: [],
    report,
    damaged: [],
    originals: new Map(),
  };
  const located = await locatePaths(patch, parsed, origin, target, outcome);
  const drafts = findDrafts(located);
  const loaded = await Promise.all(
    rewritesOf(located, report).map(async (rewrite) => ({ rewrite, ...(await load(rewrite, target)) })),
  );

  const added: string[] = [];
  for (const { rewrite, problems, before } of loaded) {
    const { path } = rewrite;
    for (const problem of problems) report.refuse(problem);
    if (problems.length > 0) continue;
    const old = before && bytesOf(before.content);
    const known = report.problems.length;
    const result = rewrite.apply(old);
    const content = bufferOf(result);
    for (const problem of contentProblems(path, before?.content, content)) report.refuse(problem);
    if (before) outcome.originals.set(path, before.content);
    else added.push(path);
    if (result === old) report.repair("unchanged_file", path);
    else
      outcome.files.push({
        path,
        mode: before?.mode ?? (target.steps.executables.has(path) ? MODE.executable : MODE.file),
        content,
      });
    if (result === old || report.problems.length > known) continue;

    const draft = drafts.get(path);
    const damage: Damage[] = target.verbatim ? [] : damageIn(rewrite, before?.content, content);
    if (draft) {
      const found = { rule: "draft", line: firstChangedLine(old ?? "", result), ...draft } as const;
      if (draft.isTakenBack && !target.verbatim) damage.push(found);
      else outcome.warnings.push(warning(path, found));
    }
    for (const { rule, line, predicate } of damage)
      outcome.damaged.push({ rule, path, message: `Line ${line} of the result ${predicate}` });
  }
  for (const problem of await collisions(added, tree)) report.refuse(problem);
  return outcome;
}

/** A patch that spells out every line that it removes means to empty the file. */
function damageIn({ path, overwrites }: Rewrite, before: Buffer | undefined, after: Buffer): Damage[] {
  const found = findDamage(path, before?.toString() ?? "", after.toString());
  return found.filter(({ rule }) => rule !== "emptied" || overwrites);
}

/** The patch with every path from the repository's root. Its problems so far go to the outcome, under those paths. */
async function locatePaths(
  patch: Patch,
  parsed: PatchReport,
  origin: Origin,
  target: Target,
  { report, removed }: PatchOutcome,
): Promise<Patch> {
  const written = new PatchReport();
  written.absorb(parsed);
  const exists = async (name: string): Promise<boolean> => !!(await target.tree.entry(origin.resolve(name)));
  const withText = patch.sections.filter(
    ({ isRearranged, creates, hunks }) => !isRearranged || creates || hunks.length > 0,
  );
  const sections = await Promise.all(withText.map((section) => resolvePath(section, exists, written)));
  const locate = <T extends { path: string }>(part: T): T => ({ ...part, path: origin.resolve(part.path) });
  const located = {
    ...patch,
    sections: sections.flat().map(locate),
    blocks: patch.blocks.map(locate),
    edits: patch.edits.map(locate),
  };

  const edited = new Set([...located.sections, ...located.blocks].map(({ path }) => path));
  for (const declared of written.problems.splice(0)) {
    const path = declared.path && origin.resolve(declared.path);
    const problem = {
      ...declared,
      path,
      ...(declared.new_path && { new_path: origin.resolve(declared.new_path) }),
    };
    if (isCovered(problem, target.steps)) continue;
    const isRemoval =
      problem.rule === "delete" && path !== null && target.deletable(path) && !edited.has(path);
    if (!isRemoval) report.refuse(problem);
    else if (!removed.includes(path)) removed.push(path);
  }
  report.absorb(written);
  if (origin.label) report.repair("path_origin", origin.label);
  return located;
}

function rewritesOf({ sections, blocks, edits }: Patch, report: PatchReport): Rewrite[] {
  const diffs = byPath(sections);
  const lists = new Map([
    ...byPath(edits),
    ...[...byPath(blocks)].map(([path, own]) => [path, withoutRepeats(own, report)] as const),
  ]);
  for (const path of [...lists.keys()].filter((name) => diffs.delete(name))) {
    const message = "The file has both a diff and search and replace blocks. Send it in one form.";
    report.refuse({ rule: "syntax", path, message });
  }
  return [
    ...[...diffs].map(([path, own]): Rewrite => ({
      path,
      mayCreate: startsFromNothing(own),
      overwrites: own.some(({ replaces }) => replaces),
      apply: (content) => applySections(withoutRepeats(own, report), content, report),
    })),
    ...[...lists].map(([path, own]): Rewrite => ({
      path,
      mayCreate: own.slice(0, 1).every(needsNoFile),
      overwrites: own.some(({ kind }) => kind === "file"),
      apply: (content) => applyEdits(own, content, report),
    })),
  ];
}

/** A file that the rules forbid is never read, so no refusal can quote it or confirm a guess at it. */
async function load(
  { path, mayCreate }: Rewrite,
  { tree, rules, steps }: Target,
): Promise<{ problems: Problem[]; before?: FileContent }> {
  const problems = pathProblems(path, rules);
  if (problems.length > 0) return { problems };
  const blocked = await obstacle(path, tree);
  if (blocked) return { problems: [blocked] };
  const entry = await tree.entry(path);
  if (!entry) {
    const message = steps.fates.has(path)
      ? "A step takes this file away. Edits name the paths after the steps."
      : "No such file is tracked.";
    return { problems: mayCreate ? [] : [{ rule: "missing_file", path, message }] };
  }
  const content = await tree.content(entry.oid);
  return { problems: binaryProblems(path, content), before: { path, mode: entry.mode, content } };
}

function firstChangedLine(before: Bytes, after: Bytes): number {
  let at = 0;
  while (at < after.length - 1 && before[at] === after[at]) at++;
  return lineAt(after, at);
}
