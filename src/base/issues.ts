import { closest, distance } from "fastest-levenshtein";
import type * as z from "zod";

/** The candidate that `name` is most likely a typo of. */
export function likelyName(name: string, candidates: readonly string[]): string | undefined {
  if (candidates.length === 0 || name.length > 100) return undefined;
  const prefixed = candidates.find((known) => known.endsWith(`_${name}`) || name.endsWith(`_${known}`));
  const best = closest(name.toLowerCase(), [...candidates]);
  return distance(name.toLowerCase(), best) <= Math.max(2, name.length / 3) ? best : prefixed;
}

/** A key's place as people write it: `workspaces[0].root`. */
export function keyPath(path: readonly PropertyKey[]): string {
  return path
    .map((key) => (typeof key === "number" ? `[${key}]` : `.${String(key)}`))
    .join("")
    .replace(/^\./, "");
}

/** A zod error map that says what to write instead. */
export const teachingErrors: z.core.$ZodErrorMap = (issue) => {
  if (issue.code === "invalid_type" && issue.input === undefined) return "is required";
  if (issue.code === "invalid_type" && issue.expected === "boolean")
    return "must be true or false, without quotes";
  if (issue.code !== "unrecognized_keys") return undefined;
  const known = issue.inst && "shape" in issue.inst ? Object.keys(issue.inst.shape as object) : [];
  const unknown = issue.keys.slice(0, 5).map((key) => {
    const likely = likelyName(key, known);
    return `unknown key ${JSON.stringify(key.slice(0, 100))}${likely ? ` (did you mean "${likely}"?)` : ""}`;
  });
  return `${unknown.join(", ")}; the keys are ${known.join(", ")}`;
};

const MAX_ISSUES = 10;

export function describeIssues(error: z.ZodError): string {
  return error.issues
    .slice(0, MAX_ISSUES)
    .map(({ path, message }) => (path.length > 0 ? `${keyPath(path)}: ${message}` : message))
    .join("; ");
}

/** For somebody who has filled in a form or followed a link, and has never seen the arguments. */
export function describeForPerson({ issues: [issue] }: z.ZodError): string {
  const key = String(issue?.path.at(-1) ?? "");
  const field = key.endsWith("id") ? "id in the link" : key.replaceAll("_", " ");
  if (issue?.code === "too_small" && issue.origin === "string") return `The ${field} is empty.`;
  if (issue?.code === "too_big" && issue.origin === "string")
    return `The ${field} is longer than ${issue.maximum} characters.`;
  return "The server did not understand this page's request. Reload the page, and try again.";
}
