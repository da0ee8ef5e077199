import { lineNumbers } from "../text.ts";
import { matchOwnRules, OWN_RULE_NAMES } from "./rules.ts";
import { maskSpans, mergeSpans, type SecretSpan } from "./span.ts";

interface FoundSecret {
  rule: string;
  /** Counted from 1. */
  line: number;
}

/** A colour code or an escaped line end finishes in a letter, which would hide the start of a token after it. */
// oxlint-disable-next-line no-control-regex
const GLUE = /\u001b\[[\d;]{0,32}m|\\[nrt](?=\w)/g;

/** A shorter value would also match ordinary output. */
const SHORTEST_KNOWN_SECRET = 8;

const KNOWN_SECRET_RULE = "environment";

let preset: Promise<typeof import("./preset.ts")> | undefined;

/** Every name that can follow `[REDACTED:`. */
export async function ruleNames(): Promise<ReadonlySet<string>> {
  const { PRESET_RULE_NAMES } = await (preset ??= import("./preset.ts"));
  return new Set([...PRESET_RULE_NAMES, ...OWN_RULE_NAMES, KNOWN_SECRET_RULE]);
}

/** The secrets in a text, in order and without overlap. `known` values count whatever they look like. */
export async function findSpans(text: string, known: readonly string[] = []): Promise<SecretSpan[]> {
  const { matchPreset } = await (preset ??= import("./preset.ts"));
  const spaced = text.replace(GLUE, (glue) => " ".repeat(glue.length));
  const views = spaced === text ? [text] : [text, spaced];
  return mergeSpans([
    ...known.flatMap((value) => occurrences(text, value)),
    ...views.flatMap((view) => [...matchPreset(view), ...matchOwnRules(view)]),
  ]);
}

function occurrences(text: string, value: string): SecretSpan[] {
  const spans: SecretSpan[] = [];
  for (let start = text.indexOf(value); start !== -1; start = text.indexOf(value, start + value.length)) {
    spans.push({ rule: KNOWN_SECRET_RULE, start, end: start + value.length });
  }
  return spans;
}

/** Likely secrets. Nothing in the text can switch a rule off. */
export async function findSecrets(text: string): Promise<FoundSecret[]> {
  const spans = await findSpans(text);
  const starts = spans.map(({ start }) => start);
  const lines = lineNumbers(text, starts);
  return spans.map(({ rule }, index) => ({ rule, line: lines[index] ?? 1 }));
}

/** The text with each likely secret replaced by `[REDACTED:rule]`. Every line keeps its number. */
export async function redact(text: string, known: readonly string[] = []): Promise<string> {
  return maskSpans(text, await findSpans(text, known));
}

/** The values of those variables whose names say that they are secret, line by line. */
export function secretValues(env: Record<string, string>): string[] {
  return Object.entries(env)
    .filter(([name]) => /(?:TOKEN|SECRET|PASSWORD|PASSWD|PASS|KEY|AUTH|CREDENTIALS?)$/i.test(name))
    .flatMap(([, value]) => value.split(/\r?\n/))
    .filter((line) => line.length >= SHORTEST_KNOWN_SECRET);
}
