import { PatchgateError, type Hint } from "../base/errors.ts";
import { operationStep } from "../base/next-step.ts";
import { clip } from "../base/text.ts";
import { DAMAGE_RULES, type Rule, RULES } from "./rules.ts";

export interface Problem {
  rule: Rule;
  /** Null when the problem is the whole patch's. */
  path: string | null;
  message: string;
  /** Counted from 1 within the file. */
  hunk?: number;
  /** Counted from 1 within the edits, or the search and replace blocks. */
  edit?: number;
  /** Counted from 1 within the patch text. */
  patch_line?: number;
  first_difference?: { line: number; patch: string; file: string | null };
  /** The file's real text around the likeliest place, as `number|text`. */
  nearest?: string[];
  /** The lines at which the old text matches. */
  candidates?: number[];
  suggestions?: string[];
  /** What a refused rename or mode change asked for. */
  new_path?: string;
  new_mode?: string;
}

export const CANDIDATES_SHOWN = 10;

/** A refusal is read and acted on at once, so it lists no more than this much JSON. */
const PROBLEM_CHARS = 12_000;
const TEXT_CHARS = 400;
const RANK = Object.keys(RULES);
const VERBATIM_STEP = operationStep(
  "submit_controlled_patch",
  { verbatim: true },
  "send the same again, only if that text is meant as it is",
);

/** One error for all problems. What does not fit loses its quoted text first, and is then counted by rule. */
export function patchError(problems: readonly Problem[], advice: Hint = []): PatchgateError {
  const sorted = problems.toSorted((a, b) => RANK.indexOf(a.rule) - RANK.indexOf(b.rule));
  const [first] = sorted;
  if (!first) throw new Error("A patch error needs a problem.");
  const listed = fitting(sorted);
  const omitted: Partial<Record<Rule, number>> = {};
  for (const { rule } of sorted.slice(listed.length)) omitted[rule] = (omitted[rule] ?? 0) + 1;

  const rules = [...new Set(sorted.map(({ rule }) => rule))];
  const more = sorted.length > 1 ? ` That is the first of ${sorted.length} problems.` : "";
  return new PatchgateError(
    RULES[first.rule].code,
    `${subjectOf(first)}${clip(first.message, TEXT_CHARS)}${more}`,
    [
      ...rules.slice(0, 4).map((rule) => RULES[rule].fix),
      ...[advice].flat(),
      ...(rules.some((rule) => DAMAGE_RULES.includes(rule)) ? [VERBATIM_STEP] : []),
    ],
    { problems: listed, ...(listed.length < sorted.length && { problems_omitted: omitted }) },
  );
}

function fitting(problems: Problem[]): Problem[] {
  const listed: Problem[] = [];
  let room = PROBLEM_CHARS;
  for (const { nearest: _, ...problem } of problems) {
    const brief = {
      ...problem,
      path: problem.path && clip(problem.path, TEXT_CHARS),
      ...(problem.new_path && { new_path: clip(problem.new_path, TEXT_CHARS) }),
      message: clip(problem.message, TEXT_CHARS),
    };
    const size = JSON.stringify(brief).length;
    if (size > room && listed.length > 0) break;
    room -= size;
    listed.push(brief);
  }
  return listed.map((brief, index) => {
    const nearest = problems[index]?.nearest;
    if (!nearest) return brief;
    room -= JSON.stringify({ nearest }).length;
    return room >= 0 ? { ...brief, nearest } : { ...brief, nearest_omitted: true };
  });
}

function subjectOf({ path, hunk, edit, patch_line }: Problem): string {
  const parts = [
    path && JSON.stringify(clip(path, TEXT_CHARS)),
    hunk && `hunk ${hunk}`,
    edit && `edit ${edit}`,
    patch_line && `patch line ${patch_line}`,
  ].filter(Boolean);
  return parts.length > 0 ? `${parts.join(", ")}: ` : "";
}
