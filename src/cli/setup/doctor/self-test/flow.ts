import { readFileSync } from "node:fs";
import { join } from "node:path";
import { toErrorBody } from "../../../../base/errors.ts";
import type { NewProposal } from "../../../../changes/proposals/summary.ts";
import type { Stage } from "../../../demo/stage.ts";
import { failed, passed, type Check } from "../check.ts";
import { expectThat, expectVerdict, submit, validate, workspace_id } from "./calls.ts";

/** The name and the line endings are the ones that tend to go wrong on another system. */
const FILE = "café menu.txt";
const BEFORE = "tea 2\r\ncake 3\r\n";
const AFTER = "tea 2\r\ncake 4\r\n";

export const SELF_TEST_FILES = {
  [FILE]: BEFORE,
  "check.cjs": `process.exitCode = require("fs").readFileSync("${FILE}", "utf8") === ${JSON.stringify(AFTER)} ? 0 : 1;\n`,
};

/** Each part gives what it has shown, or throws. */
const PARTS: Record<string, (stage: Stage) => Promise<string>> = {
  reading,
  policy,
  verdicts,
  timeout,
  writes,
};

/** Stops at the first part that fails. */
export async function checkFlow(stage: Stage): Promise<Check[]> {
  const checks: Check[] = [];
  for (const [part, run] of Object.entries(PARTS)) {
    const name = `self-test ${part}`;
    try {
      checks.push(passed(name, await run(stage)));
    } catch (error) {
      return [
        ...checks,
        failed(name, error, "Correct any failure above. If there is none, report this output as a bug."),
      ];
    }
  }
  return checks;
}

function propose(stage: Stage, new_text: string): Promise<NewProposal> {
  return submit(stage, { edits: [{ path: FILE, old_text: "cake 3", new_text }] });
}

async function reading(stage: Stage): Promise<string> {
  const reads = [
    ["workspace_snapshot", {}, FILE],
    ["read_files", { paths: [FILE] }, "cake 3"],
    ["search_workspace", { query: "cake 3" }, FILE],
    ["git_history", { path: FILE }, await stage.git("log", "--format=%s")],
  ] as const;
  for (const [tool, args, expected] of reads) {
    const result = JSON.stringify(await stage.call(tool, { workspace_id, ...args }));
    expectThat(result.includes(expected), `${tool} did not give "${expected}".`);
  }
  return "A model can list, read and search the files and their history.";
}

async function policy(stage: Stage): Promise<string> {
  const forbidden = {
    "A delete": { diff: "*** Begin Patch\n*** Delete File: check.cjs\n*** End Patch\n" },
    "A name that differs only in case": { edits: [{ path: "CHECK.cjs", content: "\n" }] },
  };
  for (const [what, change] of Object.entries(forbidden)) {
    const { code } = toErrorBody(await submit(stage, change).catch((error: unknown) => error));
    expectThat(code === "PATCH_REJECTED", `${what} was not rejected.`);
  }
  return "A delete is rejected, and so is a name that differs only in case.";
}

async function verdicts(stage: Stage): Promise<string> {
  const step = { argv: [process.execPath, "check.cjs"] };
  expectVerdict(await validate(stage, await propose(stage, "cake 5"), step), "FAIL");
  expectVerdict(await validate(stage, await propose(stage, "cake 4"), step), "PASS");
  expectThat((await stage.git("status", "--short")) === "", "The checkout changed before APPLY.");
  return "A wrong change FAILs and a right one PASSes, with the checkout untouched.";
}

async function timeout(stage: Stage): Promise<string> {
  const step = { argv: [process.execPath, "--eval", "setTimeout(() => {}, 60000)"], timeout_seconds: 1 };
  const { status, reason, cleanup } = await validate(stage, await propose(stage, "cake 6"), step);
  expectThat(reason === "timeout", `A step that hangs gave ${reason ?? status}.`);
  expectThat(cleanup === "success", "The worktree of a step that hung could not be removed.");
  return "A step that hangs is stopped.";
}

async function writes(stage: Stage): Promise<string> {
  const write = async (
    word: string,
    { task_id }: NewProposal,
    expected: string,
    more = {},
  ): Promise<void> => {
    await stage.call(`${word.toLowerCase()}_controlled_patch`, {
      patch_task_id: task_id,
      confirmation: word,
      ...more,
    });
    expectThat(readFileSync(join(stage.root, FILE), "utf8") === expected, `${word} left the wrong bytes.`);
  };
  const [dropped, kept] = [await propose(stage, "cake 7"), await propose(stage, "cake 4")];
  await write("APPLY", dropped, BEFORE.replace("3", "7"));
  await write("REVERT", dropped, BEFORE);
  await write("APPLY", kept, AFTER);
  await write("COMMIT", kept, AFTER, { message: "Raise a price" });
  expectThat((await stage.git("rev-parse", "HEAD^{tree}")) === kept.tree, "Another tree was committed.");
  expectThat((await stage.git("status", "--short")) === "", "The checkout differs from the commit.");
  return "APPLY and REVERT keep CRLF, and COMMIT records the tree that was proposed.";
}
