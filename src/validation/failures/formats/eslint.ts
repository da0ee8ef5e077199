import type { OutputFormat } from "../format.ts";

/** The default form: a file's name, and below it a row for each problem. The rule is the name. */
export const eslint: OutputFormat = {
  opens: /^ +(\d+):\d+ +error {2,}(\S.*?)(?: {2,}([\w@/-]+))?$/,
  read({ heading: [line, message = "", rule = "error"], before }) {
    const file = before.findLast((text) => /^\S/.test(text));
    return { name: rule, message: [message], places: file === undefined ? [] : [`${file}:${line}`] };
  },
};
