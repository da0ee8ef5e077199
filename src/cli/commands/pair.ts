import type { Command } from "commander";
import { addCommand } from "../command.ts";
import { type CommonOptions, Terminal } from "../context.ts";
import { parsePublicUrl } from "../public-url.ts";
import { note, print } from "../terminal.ts";

export function addPair(program: Command): void {
  addCommand(program, "pair", "print a one-time code that proves to a browser that you are the owner")
    .option(
      "--public-url <url>",
      "the server's address (default: that of the last one started)",
      parsePublicUrl,
    )
    .action(async (options: CommonOptions & { publicUrl?: string }) => {
      const [{ servedOrigin }, { CODE_MINUTES, issueCode }, { renderUnicodeCompact }] = await Promise.all([
        import("../../web/http/admissions.ts"),
        import("../../web/http/pairing/codes.ts"),
        import("uqr"),
      ]);
      const terminal = new Terminal(options);
      const { db } = terminal.engine;
      const issued = issueCode({ db, origin: servedOrigin(db, options.publicUrl) }, terminal.caller.client);
      await terminal.show(issued, ({ code, url }) => {
        // The blocks are the light modules, so the colours are fixed for a terminal with a light theme.
        for (const line of renderUnicodeCompact(url, { border: 2 }).split("\n"))
          print(["whiteOnBlack", line]);
        print("\nScan this, or open ", url);
        print("Where a page asks for it, enter ", ["bold", code]);
        note([
          "dim",
          `It works once, for ${CODE_MINUTES} minutes. Whoever uses it can approve and apply, so keep it out of chats.`,
        ]);
      });
    });
}
