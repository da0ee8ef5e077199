import type { Finding, RawFinding } from "../../base/finding.ts";
import { diffTrees } from "../../base/git/diff.ts";
import { treeish } from "../../base/git/private-store.ts";
import type { Profile } from "../../base/schemas/profile.ts";
import { spellBytes } from "../../base/utf8.ts";
import { auditChange } from "../findings/change.ts";
import { finishAll } from "../findings/finish.ts";
import { touchesCode, type TreeChange } from "./change.ts";
import { judgeLines } from "./coverage/findings.ts";
import { hasProbe, linesToMeasure, NO_REPORT } from "./coverage/measurement.ts";
import { notChecked } from "./questions.ts";
import { splitRust } from "./split-file.ts";

/** The audit's rules for a diff. They are stored with a verdict, so that a list can count them without asking git. */
export async function auditDiff({ store, start, commit }: TreeChange, profile: Profile): Promise<Finding[]> {
  const { changes, patch } = await diffTrees(store, treeish(store.repository, start), commit);
  const files = changes.map(({ path, before, after, additions, deletions }) => ({
    path,
    mode: after?.mode ?? "",
    before: before?.oid ?? null,
    after: after?.oid ?? "",
    additions,
    deletions,
  }));
  return finishAll(await auditChange(store, { files, warnings: [] }, spellBytes(patch), profile));
}

/** What no run could find out about this diff. */
export function beyondReach({ files }: TreeChange, profile: Profile): RawFinding[] {
  const sources = Object.keys(linesToMeasure(files));
  const unmeasurable = profile.reports || sources.some(hasProbe) ? [] : sources;
  const entangled = files.filter(
    (file) => file.path.endsWith(".rs") && touchesCode(file) && !(splitRust(file.old) && splitRust(file.now)),
  );
  return [
    ...judgeLines(unmeasurable.map((path) => ({ path, why: NO_REPORT }))).found,
    ...entangled.map(({ path }) => ({
      ...notChecked("oldTests", "this file's tests cannot be parted from its code"),
      path,
    })),
  ];
}
