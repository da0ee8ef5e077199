import type { Command } from "commander";
import { wordHint } from "../../base/next-step.ts";
import { shortId } from "../../base/text.ts";
import type { Validation } from "../../validation/verdict.ts";
import type { ValidationResult } from "../../changes/proposals/validate.ts";
import { addCommand } from "../command.ts";
import { type CommonOptions, type Here, Terminal, openHere } from "../context.ts";
import { noteNextStep } from "../next-step.ts";
import { printChecks, printValidation } from "../present.ts";
import { EXIT, liveProgress, note } from "../terminal.ts";
import { forTerminal } from "../wording.ts";

const EXIT_CODES = { PASS: EXIT.ok, FAIL: EXIT.refused, INCOMPLETE: EXIT.incomplete };

export function addValidate(program: Command): void {
  addCommand(program, "validate [id]", "test a proposal or, with no id, HEAD")
    .option("--rerun", "trust no stored verdict and no cache")
    .addHelpText(
      "after",
      "\nThe run goes on if you interrupt this command. Run it again to rejoin, or `patchgate stop ID`.",
    )
    .action(async (id: string | undefined, options: CommonOptions & { rerun?: boolean }) => {
      const here = await openHere(options);
      const result = await (id === undefined
        ? validateHead(here, options.rerun)
        : validate(here.terminal, id, options.rerun));
      process.exitCode = result.ready ? EXIT_CODES[result.status] : EXIT.incomplete;
    });
}

async function validate(terminal: Terminal, patch_task_id: string, rerun?: boolean): Promise<Validation> {
  const ask = (again?: boolean): Promise<ValidationResult> =>
    withProgress((onProgress) =>
      terminal.call("validate_controlled_patch", { patch_task_id, rerun: again }, { onProgress }),
    );
  let result = await ask(rerun);
  const verdict = result.ready && result.checks_pending ? result : undefined;
  if (verdict) {
    // The verdict is printed at once, and all that the further runs can add to is printed after them.
    const later = {
      failures: undefined,
      failures_omitted: undefined,
      findings: undefined,
      base_check: undefined,
    };
    if (!terminal.json)
      printValidation({ ...verdict, ...later, summary: verdict.status }, Boolean(verdict.failures?.length));
    const checked = await ask();
    result = checked.ready ? { ...checked, reused: verdict.reused } : checked;
  }
  await terminal.show(result, async ({ hint = "", next, left_out = [] }) => {
    (verdict ? printChecks : printValidation)(result);
    for (const message of left_out) note(["yellow", message]);
    if (next) note(["dim", wordHint({ hint, next }, forTerminal)]);
    if (result.ready && result.status !== "INCOMPLETE") await noteNextStep(terminal, result.patch_task_id);
  });
  return result;
}

export async function validateHead({ terminal, workspace_id }: Here, rerun?: boolean): Promise<Validation> {
  const result = await withProgress((onProgress) =>
    terminal.call("validate_head", { workspace_id, rerun }, { onProgress }),
  );
  await terminal.show(result, () => {
    printValidation(result);
    if (result.ready && result.status !== "PASS")
      note(["dim", `Next: patchgate show ${shortId(result.task_id)} --log`]);
  });
  return result;
}

async function withProgress<T>(work: (onProgress: (message: string) => void) => Promise<T>): Promise<T> {
  using progress = liveProgress();
  return await work(progress.show);
}
