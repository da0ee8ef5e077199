import { type NextStep, type Wording, forOwner, wordHint } from "../../base/next-step.ts";
import { OPERATIONS } from "../../operations/index.ts";

/** The page's button for each operation that it has. */
const BUTTONS: Record<string, string> = {
  validate_controlled_patch: "Validate",
  rebase_controlled_patch: "Rebase",
  "rebase_controlled_patch work_tree": "Take in my edits",
  apply_controlled_patch: "Apply",
  commit_controlled_patch: "Commit",
  "commit_controlled_patch branch": "Commit to a branch",
  revert_controlled_patch: "Revert",
  "control_task discard": "Discard",
  "control_task interrupt": "Stop",
};

/** Words a next step for a person who reads the page. */
const forPage: Wording = (step) => {
  if ("command" in step) return forOwner(step);
  const { action, at, branch } = step.arguments;
  const variant = action ?? at ?? (branch === undefined ? undefined : "branch");
  const button = BUTTONS[typeof variant === "string" ? `${step.operation} ${variant}` : step.operation];
  if (button) return `Use ${button} to ${step.purpose}.`;
  return ASK_THE_MODEL.includes(step.operation) ? `Ask the model to ${step.purpose}.` : undefined;
};

const ASK_THE_MODEL = ["submit_controlled_patch", "authorize_workspace_write"];

/** The names that only a caller of tools can do anything with. */
const TOOL_WORDS = new Set(
  Object.entries(OPERATIONS)
    .flatMap(([name, { input }]) => [name, ...Object.keys(input.shape)])
    .filter((name) => name.includes("_")),
);

/** Leaves out the sentences that name one of those, apart from the first `kept`. */
export function withoutToolAdvice(text: string, kept = 0): string {
  return text
    .split(/(?<=\.) /)
    .filter(
      (sentence, index) => index < kept || !sentence.match(/\w+/g)?.some((word) => TOOL_WORDS.has(word)),
    )
    .join(" ");
}

/** Hints and diagnoses tell a model about the owner, who is the page's reader. */
const ADDRESSED: [RegExp, string][] = [
  [/\bhave the owner /g, ""],
  [/\bthe owner's/gi, "your"],
  [/\bthe owner has\b/gi, "you have"],
  [/\bthe owner (want|need)s\b/gi, "you $1"],
  [/\bthe owner\b/gi, "you"],
  [/(?<=^|\. )you/g, "You"],
];

function addressed(text: string): string {
  return ADDRESSED.reduce((worded, [pattern, replacement]) => worded.replace(pattern, replacement), text);
}

/** A hint as the page shows it: addressed to its reader, and without the sentences about tools and their arguments. */
export function hintForPage(guidance: { hint: string; next?: NextStep[] }): string {
  return addressed(withoutToolAdvice(wordHint(guidance, forPage)));
}

/** A result as JSON, with every hint in it, and each run's `detail` and `diagnosis`, worded for the page. */
export function spellForPage(result: object): string {
  return JSON.stringify(result, (key, value: unknown) => {
    if (key === "detail" && typeof value === "string") return addressed(value);
    if (key === "diagnosis" && has(value, "message")) return { ...value, message: addressed(value.message) };
    return has(value, "hint") ? { ...value, hint: hintForPage(value) } : value;
  });
}

function has<Key extends string>(value: unknown, key: Key): value is Record<Key, string> {
  return value instanceof Object && typeof (value as Record<string, unknown>)[key] === "string";
}
