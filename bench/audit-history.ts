// Counts how often the audit's rules for a diff would have asked for a look, over a repository's latest commits.
// Usage: npx tsx bench/audit-history.ts REPOSITORY [COMMITS]
import { auditChange } from "../src/validation/findings/change.ts";
import { diffTrees } from "../src/base/git/diff.ts";
import { gitText } from "../src/base/git/run.ts";

const [cwd = ".", count = "300"] = process.argv.slice(2);
const git = { cwd };
const log = await gitText(git, [
  "rev-list",
  "--min-parents=1",
  "--no-merges",
  `--max-count=${count}`,
  "HEAD",
]);
const commitsByRule: Record<string, number> = {};
let [audited, flagged] = [0, 0];
for (const commit of log.split("\n").filter(Boolean)) {
  const { changes, patch } = await diffTrees(git, `${commit}~`, commit);
  const files = changes.flatMap(({ before, after, ...counted }) =>
    after?.mode.startsWith("100") && (!before || before.mode === after.mode)
      ? [{ ...counted, mode: after.mode, before: before?.oid ?? null, after: after.oid }]
      : [],
  );
  // No proposal could delete a file, change a mode or hold a binary.
  if (files.length < changes.length || patch.includes(0)) continue;
  const drafts = await auditChange(git, { files, warnings: [] }, patch.toString(), undefined);
  const alarms = drafts.filter(({ severity }) => severity !== "note");
  audited += 1;
  flagged += Number(alarms.length > 0);
  for (const rule of new Set(alarms.map((alarm) => alarm.rule)))
    commitsByRule[rule] = (commitsByRule[rule] ?? 0) + 1;
  for (const { rule, path, quote = "" } of alarms)
    console.log(commit.slice(0, 8), rule, path, JSON.stringify(quote.slice(0, 80)));
}
console.log({ audited, flagged, commitsByRule });
