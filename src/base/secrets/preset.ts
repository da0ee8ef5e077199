import { rules } from "@secretlint/secretlint-rule-preset-recommend";
import type { SecretSpan } from "./span.ts";
import { isUrlTemplate } from "./values.ts";

type Rule = (typeof rules)[number];
type Context = Parameters<Rule["create"]>[0];
type Source = Parameters<NonNullable<ReturnType<Rule["create"]>["file"]>>[0];

/** Text is scanned in overlapping windows: on megabytes of one repeated prefix, the Slack rule overflows the stack. */
const WINDOW = 256 * 1024;
const LONGEST_MATCH = 4096;

let content = "";
const found: SecretSpan[] = [];

/** The first obeys `secretlint-disable` comments. The second has a wider counterpart in `private-keys.ts`. */
const LEFT_OUT = /-(?:filter-comments|privatekey)$/;

const used = rules.filter(({ meta }) => !LEFT_OUT.test(meta.id));
const scanners = used.map((rule) => rule.create(contextFor(nameOf(rule)), {}));

export const PRESET_RULE_NAMES = used.map(nameOf);

function nameOf({ meta }: Rule): string {
  return meta.id.replace("@secretlint/secretlint-rule-", "");
}

function contextFor(rule: string): Context {
  return {
    sharedOptions: {},
    createTranslator: () => (messageId, data) => ({ message: "", messageId: String(messageId), data }),
    ignore: () => undefined,
    report({ message, range: [start, end] }) {
      if (isUrlTemplate(content.slice(start, end))) return;
      // The AWS rule's range has the secret's length but starts at the name before it.
      const secret: unknown = rule === "aws" ? message.data?.KEY : undefined;
      const shift = typeof secret === "string" ? content.indexOf(secret, start) - start : 0;
      found.push({ rule, start: start + shift, end: end + shift });
    },
  };
}

/**
 * Runs secretlint's recommended rules without its engine, whose profiler keeps a record of every
 * call for the life of the process. For plain text, every rule is synchronous.
 */
export function matchPreset(text: string): SecretSpan[] {
  const spans: SecretSpan[] = [];
  for (let offset = 0; offset < text.length; offset += WINDOW) {
    content = text.slice(offset, offset + WINDOW + LONGEST_MATCH);
    const source = { content, filePath: "text", ext: "", contentType: "text" } as Source;
    for (const scanner of scanners) void scanner.file?.(source);
    for (const { rule, start, end } of found.splice(0)) {
      if (start < WINDOW) spans.push({ rule, start: offset + start, end: offset + end });
    }
  }
  content = "";
  return spans;
}
