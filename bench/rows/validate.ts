import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { compare, timed, type Sample } from "../support/measure.ts";
import { commitFolder, diffOf, LARGE, pathOf, repository } from "../support/repository.ts";
import {
  connect,
  createSite,
  git,
  PROJECT,
  scratch,
  submitter,
  type Json,
  type Server,
} from "../support/site.ts";

export function validating(
  server: Server,
  root: string,
  diff: (round: number) => string,
  check: (report: Json) => void,
): Sample {
  const submit = submitter(server, root);
  return async (round) => {
    const patch_task_id = await submit(diff(round));
    let report: Json;
    const ms = await timed(async () => {
      do report = await server.call("validate_controlled_patch", { patch_task_id });
      while (!report.ready);
    });
    assert.deepEqual([report.status, report.reused], ["PASS", undefined], JSON.stringify(report));
    if (round > 0) check(report);
    return ms;
  };
}

function inNewWorktree(root: string, work: (folder: string, round: number) => void): Sample {
  return async (round) => {
    const folder = join(scratch, "by-hand");
    const ms = await timed(() => {
      git(root, ["worktree", "add", "--quiet", "--detach", folder]);
      work(folder, round);
      git(root, ["worktree", "remove", "--force", folder]);
    });
    // Its disk writes must not be billed to the next sample.
    execFileSync("sync");
    return ms;
  };
}

const STEPS = {
  "a trivial step": "true",
  "a step that dirties a file": `echo dirt >> ${pathOf(LARGE / 2)}`,
};

export async function validate(step: keyof typeof STEPS, rounds = 7): Promise<void> {
  const root = await repository(LARGE);
  const script = ["-c", STEPS[step]];
  const validation = { validation: [{ name: "step", argv: ["sh", ...script] }] };
  const server = await connect(createSite(root, { validation }));
  const diff = (round: number): string => diffOf(1, LARGE, `v${round}`);
  const ours = validating(server, root, diff, ({ sandboxed }) => assert.ok(sandboxed));
  const byHand = inNewWorktree(root, (cwd, round) => [
    git(cwd, ["apply"], diff(round)),
    execFileSync("sh", script, { cwd }),
  ]);
  await compare(`Repeat validation of ${step}, 50,000 files`, rounds, ours, byHand, { timesFaster: 5 });
  await server.end();
}

/** The project under test has Patchgate's own dependencies. */
export async function validateNpm(rounds = 3): Promise<void> {
  const root = join(scratch, "npm-project");
  mkdirSync(root);
  for (const file of ["package.json", "package-lock.json", ".gitignore"])
    copyFileSync(join(PROJECT, file), join(root, file));
  commitFolder(root);
  const install = ["ci", "--ignore-scripts", "--prefer-offline", "--no-audit", "--no-fund"];
  const check = ["-e", "require('zod')"];
  const validation = {
    preparation: [{ name: "install", argv: ["npm", ...install] }],
    validation: [{ name: "check", argv: ["node", ...check] }],
    cache: { outputs: ["node_modules"], key_files: ["package.json", "package-lock.json"] },
  };
  const server = await connect(createSite(root, { validation }));
  const diff = (round: number): string => `--- /dev/null\n+++ b/index.js\n@@ -0,0 +1 @@\n+// ${round}\n`;
  const ours = validating(server, root, diff, (report) => assert.equal(report.preparation_cache, "hit"));
  const byHand = inNewWorktree(root, (cwd) => [
    execFileSync("npm", install, { cwd }),
    execFileSync("node", check, { cwd }),
  ]);
  await compare("Repeat validation of an npm project", rounds, ours, byHand, { timesFaster: 3 });
  await server.end();
}
