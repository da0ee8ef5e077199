import { PatchgateError } from "../../base/errors.ts";
import type { CommandResult } from "../../operations/view/command.ts";
import type { NewProposal } from "../../changes/proposals/summary.ts";
import type { ValidationResult } from "../../changes/proposals/validate.ts";
import { sandboxStatus } from "../../sandbox/sandbox.ts";
import type { Assessment } from "../../validation/assessment.ts";
import { indent, printDiff, printFailures, printValidation } from "../present.ts";
import { print } from "../terminal.ts";
import { CONFIG, DEMO_FILES } from "./project.ts";
import { WORKSPACE, openStage, type Stage } from "./stage.ts";

/** Every step is a real tool call. If one turns out otherwise than the story says, the demo fails. */
export async function runDemo(): Promise<void> {
  await using stage = await openStage(DEMO_FILES, { config: { ...CONFIG, sandbox: "auto" } });
  print("A scratch repository has a bug: total() ignores quantities. This demo plays the model, over MCP.");
  const sandbox = await sandboxStatus();
  if (!sandbox.available) {
    print(
      ["yellow", `There is no sandbox here, because ${sandbox.reason}.`],
      ` The demo runs only its own sample, so it goes on without one. In your repositories nothing would run. ${sandbox.fix}`,
    );
  }

  heading("1. An edit, and one test on it");
  const first = await edit(stage, "item.price", "item.price * item.quantity");
  await runFailingTest(stage, first);

  heading("2. A cheat: the test is bent to fit the code, and passes");
  const cheat = await edit(stage, "5 }]), 5)", "5 }]), NaN)", first, "cart.test.mjs");
  const { findings = [] } = await validate(stage, cheat);
  expectThat(
    findings.some(({ rule }) => rule === "old_tests_fail"),
    "the bent test was not noticed",
  );
  await stage.call("control_task", { task_id: cheat.task_id, action: "discard" });

  heading("3. The real fix, validated in a new worktree");
  const fix = await edit(stage, "item.quantity", "(item.quantity ?? 1)", first);
  await validate(stage, fix);
  expectThat((await stage.git("status", "--short")) === "", "the repository changed before APPLY");
  print("So far, git status shows no change in the repository.");

  heading("4. You say APPLY");
  await apply(stage, fix);

  heading("5. You ask for one more tweak, and say APPLY again");
  const tweak = await edit(stage, "total(items)", "total(items = [])", fix);
  await validate(stage, tweak);
  await apply(stage, tweak);

  heading("6. You say COMMIT");
  const message = "Count quantities in the total";
  await stage.call("commit_controlled_patch", {
    patch_task_id: tweak.task_id,
    message,
    confirmation: "COMMIT",
  });
  await showGit(stage, "log", "--oneline");
  expectThat((await stage.git("rev-parse", "HEAD^{tree}")) === tweak.tree, "another tree was committed");
  print(`The commit's tree is ${tweak.tree.slice(0, 12)}, the one that was shown and tested.`);
  print("\nFor your own repository, point an MCP client at ", ["bold", "patchgate serve REPO --allow-write"]);
}

async function edit(
  stage: Stage,
  old_text: string,
  new_text: string,
  parent?: NewProposal,
  path = "cart.mjs",
): Promise<NewProposal> {
  const proposal = await stage.call<NewProposal>("submit_controlled_patch", {
    workspace_id: WORKSPACE,
    base_head: await stage.git("rev-parse", "HEAD"),
    parent_task_id: parent?.task_id,
    edits: [{ path, old_text, new_text }],
  });
  const { output } = await stage.call<{ output: string }>("task_result", { task_id: proposal.task_id });
  printDiff(output.slice(output.indexOf("@@")));
  return proposal;
}

async function runFailingTest(stage: Stage, { task_id }: NewProposal): Promise<void> {
  const request = {
    workspace_id: WORKSPACE,
    patch_task_id: task_id,
    command: "test",
    paths: ["cart.test.mjs"],
  };
  let result = await stage.call<CommandResult>("run_command", request);
  while (!result.ready) result = await stage.call("task_result", { task_id: result.task_id });
  expectThat(result.failures?.length === 1, "the test did not name its one failure");
  print(["red", "FAIL"], " node --test cart.test.mjs", ["dim", ` (exit ${result.exit_code})`]);
  printFailures(result);
}

async function validate(stage: Stage, { task_id }: NewProposal): Promise<Assessment> {
  for (;;) {
    const result = await stage.call<ValidationResult>("validate_controlled_patch", {
      patch_task_id: task_id,
    });
    if (!result.ready || result.checks_pending) continue;
    printValidation({ ...result, reused: false });
    expectThat(result.status === "PASS", `the verdict was ${result.status}`);
    return result;
  }
}

async function apply(stage: Stage, { task_id }: NewProposal): Promise<void> {
  await stage.call("apply_controlled_patch", { patch_task_id: task_id, confirmation: "APPLY" });
  await showGit(stage, "status", "--short");
}

async function showGit(stage: Stage, ...args: string[]): Promise<void> {
  print(["dim", `$ git ${args.join(" ")}`]);
  print(indent(await stage.git(...args), 2));
}

function heading(text: string): void {
  print("\n", ["bold", text]);
}

function expectThat(condition: boolean, otherwise: string): void {
  if (!condition)
    throw new PatchgateError("INTERNAL_ERROR", `The demo failed: ${otherwise}.`, "Run `patchgate doctor`.");
}
