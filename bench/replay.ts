// Replays a repository's history through intake, clean and damaged. It only reads the repository.
import { execFileSync } from "node:child_process";
import { parseArgs } from "node:util";
import { PatchgateError } from "../src/base/errors.ts";
import { diffTrees } from "../src/base/git/diff.ts";
import { openObjects } from "../src/base/git/objects.ts";
import { takePatch } from "../src/patch/intake.ts";
import { limitSize } from "../src/patch/limits.ts";
import { pathRules } from "../src/patch/path-rules.ts";
import { enforcePolicy } from "../src/patch/policy.ts";
import type { Problem } from "../src/patch/problems.ts";
import { damage, DAMAGES, ROOT, seededRandom } from "../test/support/damage.ts";

const COMBINATIONS = 5;
const TARGET = 0.97;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { limit: { type: "string", default: "500" } },
});
if (positionals.length !== 1 || !(Number(values.limit) > 0)) {
  console.error("Usage: npx tsx bench/replay.ts REPO [--limit N]");
  process.exit(2);
}
const git = (...args: string[]): string =>
  execFileSync("git", args, { cwd: positionals[0], encoding: "utf8", maxBuffer: 1 << 28 }).trim();
const target = { cwd: git("rev-parse", "--absolute-git-dir") };
const commits = git(
  "rev-list",
  "--parents",
  "--no-merges",
  "--min-parents=1",
  `--max-count=${values.limit}`,
  "HEAD",
);
const rules = pathRules();
const random = seededRandom(1);

type Tally = { landed: number; refused: number; wrong: number };
const tallies: Record<string, Tally> = {};
const refusals: Record<string, number> = {};
const outsidePolicy: Record<string, number> = {};

function count(counts: Record<string, number>, error: unknown): void {
  if (!(error instanceof PatchgateError)) throw error;
  const rule = (error.details.problems as Problem[] | undefined)?.[0]?.rule ?? error.code;
  counts[rule] = (counts[rule] ?? 0) + 1;
}

async function replay(commit: string, parent: string): Promise<void> {
  using objects = openObjects(target);
  const base = objects.tree(parent);
  const { changes, patch } = await diffTrees(target, parent, commit);
  try {
    limitSize(patch.length);
    await enforcePolicy(changes, base, rules);
  } catch (error) {
    return count(outsidePolicy, error);
  }
  const read = async (oid?: string): Promise<Buffer> => (oid ? base.content(oid) : Buffer.alloc(0));
  const wanted = await Promise.all(
    changes.map(async ({ path, before, after }) => ({
      path,
      mode: after?.mode,
      before: await read(before?.oid),
      after: await read(after?.oid),
    })),
  );

  async function attempt(label: string, diff: Buffer): Promise<void> {
    const tally = (tallies[label] ??= { landed: 0, refused: 0, wrong: 0 });
    const result = await takePatch({ diff }, base, rules, { root: ROOT, verbatim: true }).catch((error) =>
      count(refusals, error),
    );
    const right =
      result?.files.length === wanted.length &&
      result.files.every(
        ({ path, mode, content }, at) =>
          path === wanted[at].path && mode === wanted[at].mode && content.equals(wanted[at].after),
      );
    tally[result ? (right ? "landed" : "wrong") : "refused"]++;
    if (!right && (result || label === "clean"))
      console.error(`${result ? "Wrong" : "Refused"}: ${commit}, ${label}`);
  }

  await attempt("clean", patch);
  for (const name of DAMAGES) {
    const damaged = damage(patch, wanted, [name], random);
    // A damage that finds nothing to harm in this commit would only flatter the figure.
    if (!damaged.equals(damage(patch, wanted, [], random))) await attempt(name, damaged);
  }
  for (let round = 0; round < COMBINATIONS; round++) {
    const names = Array.from({ length: 4 }, () => DAMAGES[random(DAMAGES.length)]);
    await attempt("random combination", damage(patch, wanted, names, random));
  }
}

for (const line of commits.split("\n").filter(Boolean)) {
  const [commit, parent] = line.split(" ");
  await replay(commit, parent);
}

const { clean, ...damaged } = tallies;
if (!clean) {
  console.error("No commit with a parent is within policy.");
  process.exit(2);
}
const sum = (key: keyof Tally): number =>
  Object.values(damaged).reduce((total, tally) => total + tally[key], 0);
const total = { landed: sum("landed"), refused: sum("refused"), wrong: sum("wrong") };
const share = total.landed / (total.landed + total.refused + total.wrong);
console.table({ ...tallies, "all damaged": total });
console.log("Commits outside policy:", outsidePolicy);
console.log("Refusals:", refusals);
console.log(
  `${(share * 100).toFixed(2)}% of damaged patches landed. The target is ${TARGET * 100}%, with none wrong.`,
);
process.exitCode = clean.refused + clean.wrong + total.wrong === 0 && share >= TARGET ? 0 : 1;
