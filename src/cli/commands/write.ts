import type { Command } from "commander";
import { PatchgateError, required } from "../../base/errors.ts";
import { shortId } from "../../base/text.ts";
import type { OperationInput } from "../../operations/call.ts";
import { printEvidence } from "../present-findings.ts";
import { addCommand, positiveInteger } from "../command.ts";
import { openHere, type CommonOptions, Terminal } from "../context.ts";
import { noteNextStep } from "../next-step.ts";
import { badge, printFiles } from "../present.ts";
import { ask, isInteractive, note, print } from "../terminal.ts";

interface WriteOptions extends CommonOptions {
  confirm?: string;
  waitSeconds?: number;
  despiteFailure?: boolean;
}

interface CommitOptions extends WriteOptions {
  message?: string;
  includeUncommitted?: boolean;
  branch?: string;
}

const DESPITE_FAILURE = ["--despite-failure", "go ahead although its validation is a FAIL"] as const;

export function addWrites(program: Command): void {
  const addWrite = (name: string, summary: string): Command =>
    addCommand(program, `${name} <id>`, summary)
      .option("--confirm <word>", `give the word ${name.toUpperCase()} without a prompt`)
      .option(
        "--wait-seconds <count>",
        "with --confirm, wait this long for a person's approval",
        positiveInteger,
      );

  addWrite("apply", "write a proposal to your files")
    .option(...DESPITE_FAILURE)
    .action(async (id: string, options: WriteOptions) => {
      const { terminal, args } = await confirm("apply", id, options);
      await terminal.show(await terminal.call("apply_controlled_patch", args), (result) => {
        printWritten("Applied", result);
        return noteNextStep(terminal, result.patch_task_id);
      });
    });

  addWrite("commit", "commit an applied proposal")
    .option(
      "-m, --message <text>",
      "the message, by default the proposal's title; repeat it for further paragraphs",
      (text, earlier?: string) => (earlier === undefined ? text : `${earlier}\n\n${text}`),
    )
    .option("--include-uncommitted", "also commit your own changes that the proposal builds on")
    .option("--branch <name>", "commit to this branch with no apply, and leave your checkout alone")
    .option(...DESPITE_FAILURE)
    .action(async (id: string, options: CommitOptions) => {
      const { message, includeUncommitted: include_uncommitted } = options;
      const { terminal, args } = await confirm(
        options.branch === undefined ? "commit" : "commit_to_branch",
        id,
        options,
      );
      const result = await terminal.call("commit_controlled_patch", {
        ...args,
        message,
        include_uncommitted,
        branch: options.branch,
      });
      await terminal.show(result, ({ commit_sha, signed, hooks_ran, branch, warning }) => {
        const facts = `${branch ?? "detached HEAD"}, ${signed ? "signed" : "not signed"}, hooks ${hooks_ran ? "ran" : "off"}`;
        print(["green", "Committed "], commit_sha, ["dim", ` (${facts})`]);
        if (warning) note(["yellow", warning]);
      });
    });

  addWrite("revert", "undo an applied, uncommitted proposal").action(
    async (id: string, options: WriteOptions) => {
      const { terminal, args } = await confirm("revert", id, options);
      await terminal.show(await terminal.call("revert_controlled_patch", args), (result) =>
        printWritten("Reverted", result),
      );
    },
  );
}

function printWritten(
  verb: string,
  result: { patch_task_id: string; changed_paths: string[]; warning?: string },
): void {
  print(
    ["green", `${verb} `],
    shortId(result.patch_task_id),
    result.changed_paths.map((path) => `\n  ${path}`).join(""),
  );
  if (result.warning) note(["yellow", result.warning]);
}

/** A word typed at a terminal is a person's. One given by flag or pipe could be any program's. */
async function confirm(
  write: "apply" | "commit" | "commit_to_branch" | "revert",
  patch_task_id: string,
  options: WriteOptions & Pick<CommitOptions, "message" | "branch">,
): Promise<{ terminal: Terminal; args: OperationInput<"apply_controlled_patch"> }> {
  const { terminal } = await openHere(options);
  const despite = options.despiteFailure && { despite_failure: true };
  if (options.confirm !== undefined)
    return {
      terminal,
      args: { patch_task_id, confirmation: options.confirm, wait_seconds: options.waitSeconds, ...despite },
    };

  const { id, proposal } = await terminal.call("preview_write", { patch_task_id, write });
  const {
    verdict = "not validated",
    validation,
    files,
    owner_steps,
    uncommitted,
    warnings,
    default_message,
    standing_fail,
  } = required(proposal, "The proposal");
  const usesTitle = write.startsWith("commit") && options.message === undefined;
  if (usesTitle && default_message === undefined) {
    const problem = `The commit needs a message, because proposal ${shortId(id)} was given no title.`;
    throw new PatchgateError("INVALID_ARGUMENT", problem, "Give one with -m.");
  }
  note("Proposal ", ["bold", shortId(id)], "  ", badge(verdict));
  if (validation) printEvidence(validation, note);
  if (usesTitle) note(`Message: ${default_message}`);
  if (options.branch !== undefined) note(`Branch: ${options.branch} (the checkout stays as it is)`);
  printFiles({ files, owner_steps, uncommitted }, note);
  if (owner_steps?.some(({ action }) => action === "delete"))
    note(["dim", `Read a deleted file with: patchgate show ${shortId(id)} --deleted PATH`]);
  if (write === "apply" && proposal?.replaces) {
    note(`It replaces the applied ${shortId(proposal.replaces)}, so in your files it changes:`);
    const { files: changed } = await terminal.call("read_changes", { task_id: id, since: "applied" });
    for (const { status, path, additions, deletions } of changed)
      note(`  ${status} ${path} +${additions} -${deletions}`);
  }
  for (const { message } of warnings) note(["yellow", `  warning: ${message}`]);
  if (isInteractive()) terminal.caller.person = "terminal";
  const word = write.replace("_to_branch", "").toUpperCase();
  const hasFailed = standing_fail !== undefined && write !== "revert";
  if (hasFailed) note(["red", standing_fail]);
  // The word alone is typed from habit, so going past a FAIL takes another.
  const expected = hasFailed && !despite ? `${word} ANYWAY` : word;
  const answer = await ask(`Type ${expected} to go on: `);
  if (answer === expected && hasFailed)
    return { terminal, args: { patch_task_id: id, confirmation: word, despite_failure: true } };
  return { terminal, args: { patch_task_id: id, confirmation: answer, ...despite } };
}
