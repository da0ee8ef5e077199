// Submits a repository's last commits in a scratch clone, and compares each tree. Those with owner steps are also
// applied and committed.
import { execFileSync } from "node:child_process";
import { mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { PatchgateError } from "../src/base/errors.ts";
import { callOperation } from "../src/operations/call.ts";
import { openEngine } from "../src/operations/engine.ts";
import type { Problem } from "../src/patch/problems.ts";

const TARGET = 0.98;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { limit: { type: "string", default: "500" } },
});
if (positionals.length !== 1 || !(Number(values.limit) > 0)) {
  console.error("Usage: npx tsx bench/history.ts REPO [--limit N]");
  process.exit(2);
}

const home = realpathSync(mkdtempSync(join(tmpdir(), "patchgate-history-")));
const root = join(home, "app");
const raw = (...args: string[]): Buffer => execFileSync("git", args, { cwd: root, maxBuffer: 1 << 30 });
const git = (...args: string[]): string =>
  raw(...args)
    .toString()
    .trim();
const settings = ["user.name=Bench", "user.email=bench@localhost", "commit.gpgSign=false", "gc.auto=0"];
execFileSync("git", [
  "clone",
  "-q",
  "--shared",
  "--no-checkout",
  ...settings.flatMap((one) => ["-c", one]),
  resolve(positionals[0]),
  root,
]);
const [oldest, ...commits] = git(
  "rev-list",
  "--first-parent",
  "--reverse",
  `-${Number(values.limit) + 1}`,
  "HEAD",
).split("\n");
git("checkout", "-q", "-b", "replay", oldest);

const config = join(home, "config.json");
writeFileSync(config, JSON.stringify([{ id: "app", root, allow_write: true }]));
const engine = openEngine({ config, stateDir: join(home, "state") });
const [model, person] = [{ client: "bench" }, { client: "bench", person: "bench" }];

/** Sends git's diff and, if that is refused with a call that would be accepted, makes that call. */
async function submit(bytes: Buffer): Promise<{ task_id: string; tree: string; owner_steps?: unknown[] }> {
  try {
    return await callOperation(engine, model, "submit_patch_file", { workspace_id: "app", bytes });
  } catch (error) {
    const offer =
      error instanceof PatchgateError &&
      error.next.find((step) => "arguments" in step && step.arguments.rejected_patch);
    if (!offer || !("arguments" in offer)) throw error;
    return callOperation(engine, model, "submit_patch_file", { workspace_id: "app", ...offer.arguments });
  }
}

async function replay(commit: string): Promise<string> {
  const diff = raw("diff", "--find-renames", "--no-ext-diff", "HEAD", commit);
  if (diff.length === 0) return "empty";
  try {
    const { task_id: patch_task_id, tree, owner_steps } = await submit(diff);
    if (tree !== git("rev-parse", `${commit}^{tree}`)) return "wrong";
    if (!owner_steps) return "exact";
    await callOperation(engine, person, "apply_controlled_patch", { patch_task_id, confirmation: "APPLY" });
    await callOperation(engine, model, "commit_controlled_patch", {
      patch_task_id,
      confirmation: "COMMIT",
      message: commit,
    });
    const isExact =
      git("diff", "--name-only", "HEAD", commit) === "" && git("status", "--porcelain", "--ignored") === "";
    return isExact ? "exact, with steps" : "wrong";
  } catch (error) {
    if (!(error instanceof PatchgateError)) throw error;
    const rules = (error.details.problems as Problem[] | undefined)?.map(({ rule }) => rule) ?? [];
    const declared = ["delete", "rename", "executable"];
    return `refused: ${rules.find((rule) => !declared.includes(rule)) ?? error.code}`;
  }
}

const counts: Record<string, number> = {};
for (const commit of commits) {
  const outcome = await replay(commit);
  counts[outcome] = (counts[outcome] ?? 0) + 1;
  if (outcome !== "empty" && !outcome.startsWith("exact")) console.log(commit.slice(0, 10), outcome);
  git("reset", "-q", "--hard", commit);
}
rmSync(home, { recursive: true, force: true });

const fits =
  ((counts["exact"] ?? 0) + (counts["exact, with steps"] ?? 0)) / (commits.length - (counts["empty"] ?? 0));
console.table(counts);
console.log(
  `${(fits * 100).toFixed(1)}% of the commits with a change fit. The target is ${TARGET * 100}%, with none wrong.`,
);
process.exit(fits > TARGET && !counts["wrong"] ? 0 : 1);
