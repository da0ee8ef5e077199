import { basename } from "node:path";
import type { Command } from "commander";
import { shortId } from "../../base/text.ts";
import type { OperationResult } from "../../operations/call.ts";
import { findRoot } from "../../operations/repositories.ts";
import { addCommand, positiveInteger } from "../command.ts";
import { type CommonOptions, Terminal } from "../context.ts";
import { badge } from "../present.ts";
import { note, print, type Span } from "../terminal.ts";

type Entry = OperationResult<"read_ledger">["entries"][number];

interface LogOptions extends CommonOptions {
  all?: boolean;
  refused?: boolean;
  limit: number;
  offset?: number;
}

export function addLog(program: Command): void {
  addCommand(program, "log [id]", "print the ledger of changes and refusals")
    .option("--all", "of every repository, not only the one you stand in")
    .option("--refused", "only refusals and failures")
    .option("-n, --limit <count>", "how many entries to show", positiveInteger, 50)
    .option("--offset <count>", "how many to skip", positiveInteger)
    .action(async (prefix: string | undefined, options: LogOptions) => {
      const terminal = new Terminal(options);
      const { limit, offset, refused } = options;
      const root = options.all ? undefined : await findRoot(process.cwd());
      const page = await terminal.call("read_ledger", { root, task: prefix, refused, limit, offset });
      await terminal.show(page, ({ entries, next_offset }) => {
        printEntries(entries, root === undefined);
        if (next_offset !== undefined) note(["dim", `More with --offset ${next_offset}.`]);
      });
    });
}

function printEntries(entries: Entry[], withRepository: boolean): void {
  if (entries.length === 0) return note("The ledger has no such entry.");
  const column = (cell: (entry: Entry) => string): ((entry: Entry) => string) => {
    const width = entries.reduce((widest, entry) => Math.max(widest, cell(entry).length), 0);
    return (entry) => (width === 0 ? "" : oneLine(cell(entry)).padEnd(width + 2));
  };
  const repository = column(({ root }) => (withRepository ? basename(root ?? "") : ""));
  const columns = [
    repository,
    column(({ task_id }) => shortId(task_id ?? "")),
    column(({ client }) => client),
    column(({ action }) => action),
  ];
  for (const entry of entries) {
    const { at, outcome, approval, cost_usd, message } = entry;
    const facts = [approval && `approved by ${approval}`, cost_usd !== null && dollars(cost_usd), message];
    const detail = oneLine(facts.filter(Boolean).join("; "));
    const time = new Date(at).toLocaleString("sv");
    print(["dim", time], "  ", ...columns.map((cell) => cell(entry)), outcomeBadge(outcome), [
      "dim",
      detail && `  ${detail}`,
    ]);
  }
  const cost = entries.reduce((sum, { cost_usd }) => sum + (cost_usd ?? 0), 0);
  if (cost > 0) note(["dim", `These entries cost ${dollars(cost)}.`]);
}

function outcomeBadge(outcome: string): Span {
  return /^[A-Z]+_|^rejected$/.test(outcome) ? ["red", outcome] : badge(outcome);
}

/** A client's name or a comment cannot start a line that looks like an entry. */
function oneLine(text: string): string {
  return text.replace(/\s/g, " ");
}

function dollars(amount: number): string {
  return `$${amount.toFixed(amount < 0.1 ? 4 : 2)}`;
}
