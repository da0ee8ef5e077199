// Counts the warnings and encoding refusals that a repository's own history would get. It only reads the repository.
import { execFileSync } from "node:child_process";
import { parseArgs } from "node:util";
import { MODE } from "../src/base/tree.ts";
import { listChanges } from "../src/base/git/diff.ts";
import { openObjects } from "../src/base/git/objects.ts";
import { contentProblems } from "../src/patch/policy.ts";
import { brokenJson } from "../src/patch/warnings/json.ts";
import { standIns } from "../src/patch/warnings/stand-ins.ts";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { limit: { type: "string", default: "2000" } },
});
if (positionals.length !== 1 || !(Number(values.limit) > 0)) {
  console.error("Usage: npx tsx bench/false-alarms.ts REPO [--limit N]");
  process.exit(2);
}
const git = (...args: string[]): string =>
  execFileSync("git", args, { cwd: positionals[0], encoding: "utf8", maxBuffer: 1 << 28 }).trim();
const target = { cwd: git("rev-parse", "--absolute-git-dir") };
const history = git("rev-list", "--parents", "--no-merges", "--min-parents=1", `-${values.limit}`, "HEAD");
const counts: Record<string, number> = { commits: 0, files: 0, stand_in: 0, invalid_json: 0, encoding: 0 };

for (const [commit, parent] of history.split("\n").map((line) => line.split(" "))) {
  using objects = openObjects(target);
  const tree = objects.tree(parent);
  counts.commits++;
  for (const { path, before, after } of await listChanges({ git: target, from: parent, to: commit })) {
    if (!after || [before?.mode, after.mode].includes(MODE.submodule)) continue;
    const [old, now] = [before && (await tree.content(before.oid)), await tree.content(after.oid)];
    const problems = contentProblems(path, old, now);
    if (problems[0]?.rule === "binary") continue;
    counts.files++;
    const texts = [path, old?.toString() ?? "", now.toString()] as const;
    for (const { rule, message } of [...problems, ...standIns(...texts), ...brokenJson(...texts)]) {
      counts[rule]++;
      console.log(`${commit.slice(0, 10)} ${rule === "encoding" ? `${path}: ` : ""}${message}`);
    }
  }
}
console.table(counts);
