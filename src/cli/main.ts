import { Command, CommanderError } from "commander";
import { debug } from "../base/debug.ts";
import { toErrorBody } from "../base/errors.ts";
import { VERSION } from "../base/version.ts";
import { refuseInsideAgent } from "../operations/engine.ts";
import { printJson } from "./command.ts";
import { addApprove } from "./commands/approve.ts";
import { addAudit } from "./commands/audit.ts";
import { addClients } from "./commands/clients.ts";
import { addCommenting } from "./commands/comment.ts";
import { addControls } from "./commands/control.ts";
import { addDemo } from "./commands/demo.ts";
import { addDoctor } from "./commands/doctor.ts";
import { addGenerating } from "./commands/generate.ts";
import { addGc } from "./commands/gc.ts";
import { addInit } from "./commands/init.ts";
import { addInspection } from "./commands/inspect.ts";
import { addLog } from "./commands/log.ts";
import { addPair } from "./commands/pair.ts";
import { addProposing } from "./commands/propose.ts";
import { addReview } from "./commands/review.ts";
import { addRun } from "./commands/run.ts";
import { addServe } from "./commands/serve.ts";
import { addValidate } from "./commands/validate.ts";
import { addWrites } from "./commands/write.ts";
import { printError } from "./present.ts";
import { EXIT } from "./terminal.ts";

const EPILOGUE = `
A change from the terminal, in the repository you stand in:
  patchgate submit fix.diff      prints an id; any unique start of it will do
  patchgate validate 3f2a
  patchgate apply 3f2a
  patchgate commit 3f2a -m "Fix the sum"

Exit codes: 0 success or PASS, 1 refused or FAIL, 2 usage, 3 INCOMPLETE.`;

const program = new Command("patchgate")
  .description("Let a model change a git repository through proposals that you test, read and apply.")
  .version(VERSION)
  .showHelpAfterError("Add --help for the usage.")
  .configureHelp({
    subcommandTerm: (command) => `${command.name()} ${command.usage().replace("[options]", "").trim()}`,
  })
  .addHelpText("after", EPILOGUE)
  .exitOverride();

const GROUPS = {
  "Set up:": [addDemo, addInit, addDoctor, addServe, addPair, addClients],
  "Propose:": [addProposing, addGenerating],
  "Check:": [addInspection, addRun, addValidate, addAudit],
  "Decide:": [addReview, addCommenting, addApprove, addWrites, addControls],
  "Look back and tidy:": [addLog, addGc],
};

for (const [heading, adders] of Object.entries(GROUPS)) {
  program.commandsGroup(heading);
  for (const add of adders) add(program);
}
program.commandsGroup("Help:").helpCommand("help [command]", "show a command's options");

// A reader that has seen enough, such as `head`, must not cut a write short.
process.stdout.on("error", () => undefined);

const args = process.argv.slice(2);
try {
  refuseInsideAgent();
  const configOnly = /^[^-].*\.json$/i.test(args[0] ?? "");
  await program.parseAsync(configOnly ? ["serve", "--config", ...args] : args, { from: "user" });
} catch (error) {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? EXIT.ok : EXIT.usage;
  } else {
    debug("The command failed", error);
    const body = toErrorBody(error);
    if (args.slice(0, args.includes("--") ? args.indexOf("--") : undefined).includes("--json"))
      printJson({ error: body });
    else printError(body);
    process.exitCode = ["INVALID_ARGUMENT", "INVALID_CONFIGURATION"].includes(body.code)
      ? EXIT.usage
      : EXIT.refused;
  }
}
