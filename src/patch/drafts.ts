import { textOf, type Bytes } from "./bytes.ts";
import { buildsOn, byPath, type Patch } from "./model.ts";
import { contentOf, type Part } from "./repeats.ts";

// A draft is a part of a patch that its writer went on to take back.

/** Words that take back what came before, wherever they stand. */
const WITHDRAWS =
  /\b(?:scratch that|never ?mind|(?:wait|oops|actually|no|sorry|hmm)\W+(?:\w+\W+){0,2}(?:that|this|above)(?: \w+)?(?: is| was|['’]s) (?:wrong|incorrect|not (?:quite )?right)|(?:ignore|disregard|(?:don['’]t|do not) (?:apply|use)) (?:that(?!\s+\w)|(?:that|this|the) (?:patch|diff)|the (?:above|previous|first|earlier)))\b/i;
/** Words that announce a replacement. After the last part they only comment on it. */
const REPLACES =
  /\b(?:on second thoughts?|(?:my|made a) mistake|(?:that|above|previous \w+)(?: is| was|['’]s) (?:wrong|incorrect|not (?:quite )?right)|use this(?: one)? instead|instead of the above|(?:corrected|revised|final) (?:patch|diff|version)|let me (?:redo|revise|correct|reconsider|try again)|das (?:ist|war) falsch|eso (?:está|estaba) mal|c['’]est faux)\b|不对|不對|更正|写错了|訂正|間違えました|не так/i;
const HESITATES =
  /(?:^|[.!?:] )\W{0,4}(?:hmm,? |oh,? |no,? )?(?:wait|oops|actually|correction)\b ?[,.!:—–…-]/i;
const ADDS = /\b(?:also|too|as well|forgot|in addition|one more)\b/i;
const LINE_CHARS = 2000;

/** Whether a line of prose takes back what came before: in any case, or if another part follows it. */
export function retractionIn(bytes: Bytes): "outright" | "if_replaced" | undefined {
  const line = textOf(bytes.slice(0, LINE_CHARS));
  if (WITHDRAWS.test(line)) return "outright";
  return REPLACES.test(line) || (HESITATES.test(line) && !ADDS.test(line)) ? "if_replaced" : undefined;
}

export interface Draft {
  /** False if only its place suggests it: retractions are not known in every language. */
  isTakenBack: boolean;
  predicate: string;
}

/**
 * The files that get a change which may be a draft. A second diff for one file is suspect after any prose. Search and
 * replace blocks are not, as they usually come one to a paragraph.
 */
export function findDrafts({ sections, blocks, retractions }: Patch): Map<string, Draft> {
  const drafts = new Map<string, Draft>();
  for (const [path, all] of byPath<Part>([...sections, ...blocks])) {
    // A rewrite leaves nothing of the parts before it.
    const rewrite = all.findLastIndex((part) => "hunks" in part && part.replaces);
    const own = all.slice(Math.max(0, rewrite));
    const last = own.at(-1);
    // A series of commits is meant to add up.
    if (!last || own.some((part, index) => part.commit > 0 || buildsOn(part, own[index - 1]))) continue;
    if (isMissedOut(own, (part) => part.retractions >= retractions)) {
      drafts.set(path, {
        isTakenBack: true,
        predicate: "has a change that the text after it seems to take back.",
      });
    } else if ("hunks" in last && isMissedOut(own, ({ passage }) => passage === last.passage)) {
      const predicate =
        "has changes from several diffs with text between them. All are in the proposal, even if one was a draft.";
      drafts.set(path, { isTakenBack: false, predicate });
    }
  }
  return drafts;
}

/** Whether an earlier part is missing from the final ones, so that it may be a draft. */
function isMissedOut(parts: readonly Part[], isFinal: (part: Part) => boolean): boolean {
  if (parts.every(isFinal)) return false;
  const final = new Set(parts.filter(isFinal).map(contentOf));
  return parts.some((part) => !final.has(contentOf(part)));
}
