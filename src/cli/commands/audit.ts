import type { Command } from "commander";
import { SEVERITIES, HEADINGS } from "../../base/finding.ts";
import type { OperationResult } from "../../operations/call.ts";
import { addCommand } from "../command.ts";
import { openHere, type CommonOptions } from "../context.ts";
import { printFinding } from "../present-findings.ts";
import { EXIT, print } from "../terminal.ts";

const EXIT_CODES = { pass: EXIT.ok, fail: EXIT.refused, warn: EXIT.incomplete };
const STYLES = { pass: "green", fail: "red", warn: "yellow" } as const;

export function addAudit(program: Command): void {
  addCommand(program, "audit <id>", "check a task's claims and write its evidence")
    .addHelpText("after", "\nExit codes: 0 pass, 1 fail, 3 warn.")
    .action(async (task_id: string, options: CommonOptions) => {
      const { terminal } = await openHere(options);
      const audit = await terminal.call("audit_task", { task_id, export: true });
      await terminal.show(audit, printAudit);
      process.exitCode = EXIT_CODES[audit.verdict];
    });
}

function printAudit({ verdict, findings, evidence_pack }: OperationResult<"audit_task">): void {
  for (const severity of SEVERITIES) {
    const some = findings.filter((finding) => finding.severity === severity);
    if (some.length > 0) print(["bold", HEADINGS[severity]]);
    for (const finding of some) printFinding(finding);
  }
  print("Audit: ", [STYLES[verdict], verdict]);
  for (const file of Object.values(evidence_pack ?? {})) print(["dim", `  ${file}`]);
}
