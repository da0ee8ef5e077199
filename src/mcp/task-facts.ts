import { cutItem } from "../base/evidence.ts";
import { bounded, fit } from "../base/page.ts";
import { clip } from "../base/text.ts";
import type { TaskResult } from "../operations/view/result.ts";
import type { Validation } from "../validation/verdict.ts";
import { boundedSummary } from "./budget.ts";
import { briefValidation } from "./validation.ts";

const SUMMARY_CHARS = 6000;
const TAIL_CHARS = 2000;
const MESSAGE_CHARS = 2000;
const EVIDENCE_CHARS = 3000;
const ITEM_CHARS = 300;
const LIST_CHARS = 800;
const COMMENTS_CHARS = 6000;
const TITLE_CHARS = 200;

/** What the first page says of a task beside its text. It is kept small, since the diff or the answer needs the room. */
export function briefFacts({ actions, ...facts }: TaskResult): Pick<TaskResult, "task_id" | "ready"> {
  const { title, validation, latest_attempt, summary, agent_message } = facts;
  const lists = (["checkout_changed", "discarded_writes", "unread_instructions"] as const).map(
    (name) => facts[name] && bounded(name, facts[name], LIST_CHARS),
  );
  const shortened = {
    title: title && clip(title, TITLE_CHARS),
    validation: validation && withShortTails(validation),
    latest_attempt: latest_attempt && withShortTails(latest_attempt),
    summary: summary && firstOf(summary, "[cut]"),
    agent_message: agent_message && firstOf(agent_message, '[cut: see view "answer"]'),
    possible_actions: actions?.map(({ name }) => name).filter((name) => !NOT_FOR_MODELS.includes(name)),
  };
  return Object.assign(
    facts,
    shortened,
    ...lists,
    briefEvidence(facts),
    briefComments(facts),
    facts.files && boundedSummary(facts, SUMMARY_CHARS),
  );
}

/** Actions that a model is not offered: this result already shows the task, and the others are for a human reviewer. */
const NOT_FOR_MODELS = ["show", "show_log", "reject", "comment", "send_to_agent", "keep"];

function withShortTails(validation: Validation): Validation {
  if (!validation.ready) return validation;
  const steps = validation.steps.map((step) => {
    const { status, output_tail } = step;
    return { ...step, output_tail: lastOf(output_tail, status === "PASS" ? 0 : TAIL_CHARS) };
  });
  return { ...briefValidation(validation), steps };
}

/** The latest items, shortened. The evidence view has all that were kept. */
function briefEvidence({ evidence, evidence_omitted = 0 }: TaskResult): object {
  if (!evidence) return {};
  const latest = fit(evidence.map((item) => cutItem(item, ITEM_CHARS)).toReversed(), EVIDENCE_CHARS);
  return {
    evidence: latest.toReversed(),
    evidence_omitted: evidence_omitted + evidence.length - latest.length || undefined,
  };
}

function briefComments({ comments }: TaskResult): object {
  const brief = comments && bounded("comments", comments, COMMENTS_CHARS);
  return { ...brief, ...(brief?.comments_omitted && { comments_note: 'The rest are in view "comments".' }) };
}

function firstOf(text: string, mark: string): string {
  return text.length > MESSAGE_CHARS ? `${text.slice(0, MESSAGE_CHARS).toWellFormed()}\n${mark}` : text;
}

export function lastOf(output: string, length: number): string {
  return output.length > length
    ? `[cut: see view "log"]\n${output.slice(output.length - length).toWellFormed()}`
    : output;
}
