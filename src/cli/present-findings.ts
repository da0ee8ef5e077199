import type { Finding } from "../base/finding.ts";
import { plural } from "../base/text.ts";
import type { Validation } from "../validation/verdict.ts";
import { print } from "./terminal.ts";

const STYLES = { failure: "red", check: "yellow", note: "dim" } as const;

export function printFinding({ severity, rule, message, path, line }: Finding, write = print): void {
  const place = path === undefined ? "" : ` ${path}${line ? `:${line}` : ""}`;
  write("  ", [STYLES[severity], rule], place, `  ${message}`);
}

/** The findings that stand beside a verdict, and the summary of both. */
export function printEvidence(validation: Validation, write = print): void {
  if (!validation.ready) return;
  const { findings = [], findings_omitted, summary, status } = validation;
  for (const finding of findings) printFinding(finding, write);
  if (findings_omitted)
    write(["dim", `  and ${plural(findings_omitted, "more finding")}, which \`patchgate audit\` lists`]);
  if (summary !== status) write(["bold", summary]);
}
