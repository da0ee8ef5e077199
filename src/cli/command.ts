import { InvalidArgumentError, type Command } from "commander";
import { hintReplacer } from "../base/next-step.ts";
import { visibleJson } from "../base/visible.ts";
import { forTerminal } from "./wording.ts";

/** Adds a command that takes the options which every command has. */
export function addCommand(program: Command, usage: string, summary: string): Command {
  return program
    .command(usage)
    .description(summary)
    .option("--config <file>", "the configuration file")
    .option("--json", "print the result as JSON");
}

export function printJson(value: unknown): void {
  process.stdout.write(`${visibleJson(value, hintReplacer(forTerminal))}\n`);
}

export function positiveInteger(text: string): number {
  if (/^[1-9]\d{0,14}$/.test(text)) return Number(text);
  throw new InvalidArgumentError("It must be a whole number above 0.");
}
