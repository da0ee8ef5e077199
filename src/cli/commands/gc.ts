import type { Command } from "commander";
import { plural } from "../../base/text.ts";
import type { Collected, DiskUsage } from "../../operations/maintenance/gc.ts";
import { addCommand } from "../command.ts";
import { type CommonOptions, Terminal } from "../context.ts";
import { EXIT, note, print } from "../terminal.ts";

export function addGc(program: Command): void {
  addCommand(program, "gc", "free idle caches and expired tasks")
    .option("--dry-run", "only show")
    .action(async (options: CommonOptions & { dryRun?: boolean }) => {
      const terminal = new Terminal(options);
      const collected = await terminal.call("gc", { dry_run: options.dryRun });
      await terminal.show(collected, printCollected);
      if (collected.problems.length > 0) process.exitCode = EXIT.refused;
    });
}

function printCollected({
  state_dir,
  retention_days,
  pruned_tasks,
  before,
  after,
  problems,
}: Collected): void {
  const size = (bytes: number): string => `${(bytes / 2 ** 20).toFixed(1)} MiB`.padStart(12);
  print(["bold", state_dir]);
  for (const part of Object.keys(before) as (keyof DiskUsage)[]) {
    print(
      `  ${part.replace("_", " ").padEnd(20)}${size(before[part])}`,
      after ? `  →${size(after[part])}` : "",
    );
  }
  print(
    `${after ? "Pruned" : "Would prune"} ${plural(pruned_tasks, "task")} older than ${plural(retention_days, "day")}.`,
  );
  for (const problem of problems) note(["yellow", "Left as it is: "], problem);
}
