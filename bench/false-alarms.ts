// Counts the commits of a repository's own history that would be refused as damaged. It only reads the repository.
import { execFileSync } from "node:child_process";
import { parseArgs } from "node:util";
import { MODE } from "../src/base/tree.ts";
import { openObjects } from "../src/base/git/objects.ts";
import { findDamage } from "../src/patch/damage/damage.ts";
import { contentProblems } from "../src/patch/policy.ts";

const TARGET = 1 / 1000;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { limit: { type: "string", default: "1000" }, skip: { type: "string", default: "0" } },
});
if (positionals.length === 0 || !(Number(values.limit) > 0)) {
  console.error("Usage: npx tsx bench/false-alarms.ts REPO... [--limit N] [--skip N]");
  process.exit(2);
}

/** Each file is judged as if it had been sent whole, which is the strictest reading. */
async function replay(
  cwd: string,
): Promise<{ commits: number; files: number; unread: number; refused: number }> {
  const range = [`--max-count=${values.limit}`, `--skip=${values.skip}`, "--no-merges"];
  const format = ["--raw", "--no-renames", "--no-abbrev", "--format=%x01%h", "-z"];
  const log = execFileSync("git", ["log", ...range, ...format], {
    cwd,
    encoding: "utf8",
    maxBuffer: 1 << 28,
  });
  using objects = openObjects({ cwd });
  const counts = { commits: 0, files: 0, unread: 0, refused: 0 };
  for (const commit of log.split("\x01").slice(1)) {
    const reasons: string[] = [];
    for (const [, oldMode, mode, before, after, status, path] of commit.matchAll(
      /:(\d+) (\d+) (\w+) (\w+) ([AM])\0([^\0]*)/g,
    )) {
      if ([oldMode, mode].includes(MODE.submodule)) continue;
      const reading = Promise.all([status === "M" ? objects.blob(before) : undefined, objects.blob(after)]);
      // A partial clone lacks some blobs.
      const [old, now] = await reading.catch(() => []);
      if (!now) {
        counts.unread++;
        continue;
      }
      const problems = contentProblems(path, old, now);
      if (problems[0]?.rule === "binary") continue;
      counts.files++;
      for (const { message } of problems) reasons.push(`${path}: ${message}`);
      for (const { line, predicate } of findDamage(path, old?.toString() ?? "", now.toString()))
        reasons.push(`${path}:${line} ${predicate}`);
    }
    counts.commits++;
    if (reasons.length > 0) counts.refused++;
    for (const reason of reasons) console.log(`${commit.split("\0", 1)[0]} ${reason}`);
  }
  return counts;
}

const rows: Record<string, Awaited<ReturnType<typeof replay>>> = {};
for (const repository of positionals) rows[repository] = await replay(repository);
console.table(rows);
const sum = (key: "commits" | "refused"): number =>
  Object.values(rows).reduce((total, row) => total + row[key], 0);
console.log(
  `${sum("refused")} of ${sum("commits")} commits are refused. The target is at most 1 in ${1 / TARGET}.`,
);
process.exitCode = sum("refused") <= sum("commits") * TARGET ? 0 : 1;
