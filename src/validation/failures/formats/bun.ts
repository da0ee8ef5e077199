import { matching, STACK_FRAME, until, type OutputFormat } from "../format.ts";

const RESULT = /^\((?:pass|fail|skip|todo)\) |^\d+ tests? failed:$/;

/** Bun prints the source, the error and its stack, and only then the test's name. Its closing list repeats the names. */
export const bunTest: OutputFormat = {
  opens: /^\(fail\) (.*?)(?: \[[\d.]+m?s\])?$/,
  continues: (line) => /^ +\^ /.test(line),
  read({ heading: [name = ""], body, before }, earlier) {
    const own = before.slice(before.findLastIndex((line) => RESULT.test(line)) + 1);
    if (own.length + body.length === 0 && earlier.some((failure) => failure.name === name)) return undefined;
    const error = own.slice(own.findLastIndex((line) => /^\s*\^$/.test(line)) + 1);
    return { name, message: [...until(error, STACK_FRAME), ...body], places: matching(error, STACK_FRAME) };
  },
};

export const bunUnhandled: OutputFormat = {
  opens: /^# (Unhandled error between tests)$/,
  continues: (line, previous) => !/^-+$/.test(line) || previous.startsWith("# "),
  read({ heading: [name = ""], body: [, ...error], before }) {
    const file = before.findLast((line) => line.endsWith(":"))?.slice(0, -1) ?? "";
    return { name, message: until(error, STACK_FRAME), places: [...matching(error, STACK_FRAME), file] };
  },
};
