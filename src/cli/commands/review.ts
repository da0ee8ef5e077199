import { InvalidArgumentError, type Command } from "commander";
import { findRoot, withEveryRepository } from "../../operations/repositories.ts";
import { addCommand, printJson } from "../command.ts";
import { openHere, type CommonOptions, Terminal } from "../context.ts";
import { note, print } from "../terminal.ts";

interface ReviewOptions extends CommonOptions {
  port?: number;
}

export function addReview(program: Command): void {
  addCommand(program, "review [id]", "serve a local page for reading and deciding")
    .option(
      "--port <port>",
      "the port on 127.0.0.1 (default: the last launch's, or any free one)",
      portNumber,
    )
    .action(async (prefix: string | undefined, options: ReviewOptions) => {
      const { serveReview } = await import("../../web/review/server.ts");
      // Without an id, any folder will do. A repository that the user stands in is theirs, as for every command.
      const here =
        prefix !== undefined || (await findRoot(process.cwd())) ? await openHere(options) : undefined;
      const task =
        prefix === undefined
          ? undefined
          : await here?.terminal.call("read_task", { task_id: prefix, wait_seconds: 0 });
      const engine = here?.engine ?? new Terminal(options).engine;
      const url = await serveReview(withEveryRepository(engine), options.port, task?.id);
      if (options.json) return printJson({ url });
      print(url);
      note([
        "dim",
        "Open this link in a browser. Whoever has it can approve and apply, so keep it out of chats. Ctrl-C stops the page.",
      ]);
    });
}

function portNumber(text: string): number {
  if (/^\d{1,5}$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new InvalidArgumentError("It must be a number from 0 to 65535.");
}
