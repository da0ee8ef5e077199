import { posix } from "node:path";
import type { Turn } from "../../base/db/turns.ts";
import type { RawFinding } from "../../base/finding.ts";

/**
 * The files that an agent reports, against those that git found changed by its own turns. So a refinement
 * answers only for what it changed since its parent. `proposed` is every path of the whole proposal.
 */
export function auditClaimedFiles(turns: readonly Turn[], proposed: ReadonlySet<string>): RawFinding[] {
  const changed = new Set(turns.flatMap(({ changed_paths }) => changed_paths));
  const edited = new Set(
    turns
      .flatMap(({ record }) => record.evidence)
      .flatMap(({ status, changes = [] }) => (status === "completed" ? changes.map(({ path }) => path) : [])),
  );
  const known = [...changed, ...edited, ...proposed];
  const typed = turns.flatMap(({ record }) => record.report?.files_changed ?? []);
  const claimed = new Set(typed.map((path) => (changed.has(path) ? path : meantBy(path, known))));

  const untrue = [...claimed]
    .filter((path) => !changed.has(path))
    .map((quote): RawFinding => {
      const excuse = excuseFor(quote, edited, proposed);
      const message = `The agent says that it changed this file, but ${excuse ?? "the file did not change"}`;
      return { severity: excuse ? "check" : "failure", rule: "file_not_changed", message, quote };
    });
  const unreported = turns
    .flatMap(({ record, changed_paths }) => (record.report ? changed_paths : []))
    .filter((path) => proposed.has(path) && !claimed.has(path));
  const findings = [
    ...untrue,
    ...[...new Set(unreported)].map((path): RawFinding => {
      const message = "The agent changed this file, and its report leaves that out.";
      return { severity: "check", rule: "file_unreported", message, path };
    }),
  ];
  if (
    turns.some(
      ({ record, changed_paths }) => !record.report && changed_paths.some((path) => !claimed.has(path)),
    )
  ) {
    const message = "The agent gave no report of its files and checks, so its account is unverifiable.";
    return [...findings, { severity: "check", rule: "report_missing", message }];
  }
  if (findings.length > 0 || claimed.size === 0) return findings;
  return [
    {
      severity: "note",
      rule: "files_verified",
      message: "The agent reports exactly the files that it changed.",
    },
  ];
}

function excuseFor(
  path: string,
  edited: ReadonlySet<string>,
  proposed: ReadonlySet<string>,
): string | undefined {
  if (edited.has(path)) return "its edit was undone, or git ignores the file";
  return proposed.has(path) ? "only the parent proposal did" : undefined;
}

/** Agents also write `./a.ts`, `a.ts (new)` and the absolute path in their worktree. */
function meantBy(typed: string, known: readonly string[]): string {
  const path = posix.normalize(
    typed
      .trim()
      .replaceAll("\\", "/")
      .replace(/ \([^()]*\)$|:\d+$/, ""),
  );
  if (!/^(\/|[a-z]:)/i.test(path)) return path;
  const endings = known.filter((other) => path.endsWith(`/${other}`));
  return endings.toSorted((a, b) => b.length - a.length)[0] ?? path;
}
