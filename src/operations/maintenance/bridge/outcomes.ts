import { hash } from "node:crypto";
import { PatchgateError, toErrorBody } from "../../../base/errors.ts";
import { forOwner, wordHint } from "../../../base/next-step.ts";
import { type ImportRow, imports } from "../../../base/db/imports.ts";
import type { Problem } from "../../../patch/problems.ts";
import { record } from "../../../base/db/ledger.ts";
import type { Context } from "../../../workspaces/context.ts";

/** One record's import. */
export interface Attempt {
  /** Whether nothing is left to do. Ask again after taking a lock: a concurrent process may have imported it. */
  isSettled(): boolean;
  /** Runs `write` and records the import in one transaction, unless a concurrent process has done so. */
  succeed(write: () => void, caveat?: ImportRow["problem"]): void;
}

export interface Importer {
  context: Context;
  /** Told of each outcome when it is new. */
  onOutcome(row: ImportRow): void;
}

/** Runs `work` unless the record is settled. Its failure is recorded, and stops no other record. */
export async function attempt(
  importer: Importer,
  { file, subject, content }: { file: string; subject: string; content: unknown },
  work: (attempt: Attempt) => void | Promise<void>,
): Promise<void> {
  const { db } = importer.context;
  const digest = hash("sha256", JSON.stringify(content));
  const stored = (): ImportRow | undefined => imports.first(db, { file, subject });

  function isSettled(): boolean {
    const row = stored();
    return row?.outcome === "imported" || (row?.outcome === "refused" && row.digest === digest);
  }

  function conclude(result: Pick<ImportRow, "outcome" | "problem">, code: string, write?: () => void): void {
    const row = { file, subject, digest, ...result };
    const isNews = db.transaction(() => {
      if (isSettled()) return false;
      const known = stored()?.problem?.message;
      write?.();
      imports.put(db, row);
      if (row.problem && row.problem.message === known) return false;
      record(db, { client: "bridge", action: "import", outcome: code, message: describeOutcome(row) });
      return true;
    });
    if (isNews) importer.onOutcome(row);
  }

  if (isSettled()) return;
  try {
    await work({
      isSettled,
      succeed: (write, problem = null) => conclude({ outcome: "imported", problem }, "ok", write),
    });
  } catch (error) {
    const body = toErrorBody(error);
    const { code, message, details } = body;
    const problems = (details["problems"] as Problem[] | undefined) ?? [];
    const [first] = problems;
    const problem = first
      ? {
          message: `${first.rule}${first.path ? ` in ${first.path}` : ""}: ${first.message}`,
          hint: PATCH_HINT,
        }
      : { message, hint: wordHint(body, forOwner) };
    conclude({ outcome: isTemporary(code, problems) ? "waiting" : "refused", problem }, code);
  }
}

const PATCH_HINT = "Its diff stays in the sidecar. If you still want the change, submit it anew.";

/**
 * Whether a later start could succeed. A bad diff or a malformed record always fails again, but folders, objects and
 * settings can change.
 */
function isTemporary(code: PatchgateError["code"], problems: readonly Problem[]): boolean {
  if (problems.length > 0) return problems.every(({ rule }) => rule === "protected_path");
  return code !== "INVALID_ARGUMENT" && code !== "LIMIT_EXCEEDED";
}

/** A fault in the record itself. The record is not tried again until it changes. */
export function badRecord(
  message: string,
  hint = "Correct it in the sidecar, or let it go.",
): PatchgateError {
  return new PatchgateError("INVALID_ARGUMENT", message, hint);
}

const OUTCOME_WORDS = {
  imported: "was imported",
  waiting: "is not imported yet",
  refused: "cannot be imported",
};

export function describeOutcome({ subject, outcome, problem }: ImportRow): string {
  return `The ${subject} ${OUTCOME_WORDS[outcome]}${problem ? `: ${problem.message}` : "."}`;
}
