// Prints the table of docs/internals/performance.md. Usage: npm run bench -- [row...] [--rounds N]
import { apply } from "./rows/apply.ts";
import { command, editAndTest, smallCommand } from "./rows/commands.ts";
import { REPEAT_ROWS } from "./rows/repeat.ts";
import { memory, scale, start } from "./rows/server.ts";
import { validate, validateNpm } from "./rows/validate.ts";
import { readArguments } from "./support/arguments.ts";

const ROWS: Record<string, (rounds?: number) => Promise<void>> = {
  "apply-1": (rounds) => apply(1, 1.3, rounds),
  "apply-500": (rounds) => apply(500, 3, rounds),
  validate: (rounds) => validate("a trivial step", rounds),
  "validate-dirty": (rounds) => validate("a step that dirties a file", rounds),
  "validate-npm": validateNpm,
  ...REPEAT_ROWS,
  "edit-and-test": editAndTest,
  command,
  "command-small": smallCommand,
  scale,
  start,
  memory,
};

const { chosen, value } = readArguments(
  "bench",
  ROWS,
  "--rounds <number>",
  "in place of each row's own number",
);
console.log(
  "| Work | Patchgate | Baseline | Ratio | Target | Result |\n| --- | --- | --- | --- | --- | --- |",
);
for (const row of chosen) await row(value);
