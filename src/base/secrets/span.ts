/** Where a secret lies in a text. `end` is exclusive. */
export interface SecretSpan {
  rule: string;
  start: number;
  end: number;
}

/** In order of position, with overlapping spans joined under the rule of the first. */
export function mergeSpans(spans: readonly SecretSpan[]): SecretSpan[] {
  const merged: SecretSpan[] = [];
  for (const span of spans.toSorted((a, b) => a.start - b.start)) {
    const last = merged.at(-1);
    if (last !== undefined && span.start < last.end) last.end = Math.max(last.end, span.end);
    else merged.push({ ...span });
  }
  return merged;
}

/** Replaces merged spans by a mark that names the rule. Line ends inside a span stay. */
export function maskSpans(text: string, spans: readonly SecretSpan[]): string {
  let masked = "";
  let position = 0;
  for (const { rule, start, end } of spans) {
    const lineEnds = text.slice(start, end).match(/\r?\n/g) ?? [];
    masked += `${text.slice(position, start)}[REDACTED:${rule}]${lineEnds.join("")}`;
    position = end;
  }
  return masked + text.slice(position);
}
