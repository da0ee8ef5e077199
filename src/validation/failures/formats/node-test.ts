import {
  isIndented,
  isIndentedOrEmpty,
  matching,
  STACK_FRAME,
  startingAt,
  until,
  type OutputFormat,
} from "../format.ts";

const NOT_COUNTED = / # (?:TODO|SKIP)\b/i;

/** TAP, which node:test prints into a pipe up to Node 22. */
export const nodeTap: OutputFormat = {
  opens: /^ *not ok \d+ (?:- )?(.*)/,
  continues: (line, previous) => isIndented(line) && previous.trim() !== "...",
  read({ heading: [name = ""], body }) {
    const [failureType] = yamlValue(body, "failureType");
    if (NOT_COUNTED.test(name) || failureType === "subtestsFailed") return undefined;
    return {
      name: name.replace(/\\([#\\])/g, "$1"),
      message: withValues(yamlValue(body, "error"), yamlValue(body, "expected"), yamlValue(body, "actual")),
      places: [...yamlValue(body, "stack"), ...yamlValue(body, "location")],
    };
  },
};

/** An assertion with a message of its own does not say what differed, and tape's never does. */
function withValues(message: string[], expected: string[], actual: string[]): string[] {
  const isTold = message.some((line) => /^Expected |^\+ actual - expected| [!=]==? /.test(line));
  if (isTold || expected.length === 0 || actual.length === 0) return message;
  return [...message, `expected: ${expected.join("\n").trim()}`, `actual: ${actual.join("\n").trim()}`];
}

/** The lines of a value in a test's YAML block, which is either quoted or indented below its key. */
function yamlValue(body: readonly string[], key: string): string[] {
  const indent = (body[0] ?? "").search(/\S|$/);
  const [first, ...rest] = startingAt(body, new RegExp(`^ {${indent}}${key}: `));
  if (first === undefined) return [];
  const value = first.slice(indent + key.length + 2);
  if (value !== "|-") return [value.replace(/^(['"`])(.*)\1$/, "$2")];
  return until(rest, new RegExp(`^ {0,${indent}}\\S`));
}

/** The list of failing tests with which node:test's spec reporter ends. */
export const nodeSpec: OutputFormat = {
  opens: /^test at (.+:\d+):\d+$/,
  continues: (line, previous) => previous.startsWith("test at ") || isIndentedOrEmpty(line),
  read({ heading: [definition = ""], body: [title = "", ...error] }) {
    // A todo test has its reason after the time.
    const name = /^✖ (.*) \([\d.]+ms\)$/.exec(title)?.[1];
    if (name === undefined) return undefined;
    const property = (key: string): string[] =>
      error.flatMap((line) => new RegExp(`^ {4}${key}: (?!undefined)(.*),$`).exec(line)?.[1] ?? []);
    return {
      name,
      message: withValues(until(error, STACK_FRAME), property("expected"), property("actual")),
      places: [...matching(error, STACK_FRAME), definition],
    };
  },
};

/** An exception that ended Node. Of a test file that does not load, node:test itself says only "test failed". */
export const nodeCrash: OutputFormat = {
  opens: /^(# )?Node\.js v\d+\.\d+\.\d+$/,
  read({ heading: [comment = ""], before }) {
    const lines = before.map((line) => line.slice(comment.length));
    // Node starts with the place, the source line and a line of carets.
    const carets = lines.findLastIndex((line) => /^\s*\^+$/.test(line));
    if (carets < 0) return undefined;
    const error = lines.slice(carets + 1);
    return {
      name: "Uncaught exception",
      message: until(error, STACK_FRAME),
      places: [lines[carets - 2] ?? "", ...matching(error, STACK_FRAME)],
    };
  },
};
