import type { Proposal } from "../../base/db/proposals.ts";
import type { Finding } from "../../base/finding.ts";

/** A proposal's warning as a finding, which has its place in fields of its own. */
export function warningFinding({ rule, path, line, message }: Proposal["warnings"][number]): Finding {
  const text =
    rule === "secret" ? "This adds a likely secret." : message.replace(`${path}:${line} `, "This ");
  return { severity: "check", rule, message: text, path, line };
}
