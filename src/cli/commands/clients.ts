import { type Command, Option } from "commander";
import { shortId } from "../../base/text.ts";
import type { Admissions } from "../../web/http/admissions.ts";
import { addCommand } from "../command.ts";
import { type CommonOptions, Terminal } from "../context.ts";
import { localTime } from "../present.ts";
import { note, print } from "../terminal.ts";

interface ClientsOptions extends CommonOptions {
  revoke?: string;
  revokeAll?: boolean;
}

export function addClients(program: Command): void {
  addCommand(program, "clients", "list or revoke the apps and browsers that a public address lets in")
    .option("--revoke <id>", "end one sign-in, or unpair one browser")
    .addOption(new Option("--revoke-all", "end them all, and void unused pairing codes").conflicts("revoke"))
    .action(async (options: ClientsOptions) => {
      const { findAdmission, listAdmissions, revoke, revokeAll } =
        await import("../../web/http/admissions.ts");
      const terminal = new Terminal(options);
      const { db } = terminal.engine;
      const { client } = terminal.caller;
      if (options.revoke === undefined && !options.revokeAll)
        return terminal.show(listAdmissions(db), printAll);
      const revoked =
        options.revoke === undefined
          ? revokeAll(db, client)
          : revoke(db, client, findAdmission(db, options.revoke));
      await terminal.show({ revoked }, () => printRevoked(revoked, listAdmissions(db)));
    });
}

function printAll({ sign_ins, browsers }: Admissions): void {
  for (const signIn of sign_ins) {
    const { read_only, roots, redirect_uri, browser_id } = signIn;
    printEntry("sign-in", signIn);
    printDetail(
      `${read_only ? "may only read" : "may read and propose in"} ${roots?.join(", ") ?? "every workspace"}`,
    );
    printDetail(`allowed by browser ${shortId(browser_id)}, for ${redirect_uri}`);
  }
  for (const browser of browsers) printEntry("browser", browser);
  note([
    "dim",
    sign_ins.length + browsers.length > 0
      ? "Revoke one with: patchgate clients --revoke ID"
      : "No app is signed in, and no browser is paired.",
  ]);
}

function printEntry(
  kind: string,
  { id, name, origin, created_at, used_at }: Admissions["browsers"][number],
): void {
  print(["bold", shortId(id)], `  ${kind}  ${name}`);
  printDetail(`at ${origin} since ${localTime(created_at)}, last used ${localTime(used_at)}`);
}

function printDetail(text: string): void {
  print(["dim", `          ${text.replace(/\s/g, " ")}`]);
}

function printRevoked(revoked: Admissions, left: Admissions): void {
  const all = [...revoked.sign_ins, ...revoked.browsers];
  for (const { id, name } of all) print(["red", "Revoked "], `${shortId(id)}  ${name}`);
  if (all.length === 0) note(["dim", "There was no sign-in or browser to revoke."]);
  for (const { id, name, browser_id } of left.sign_ins) {
    if (revoked.browsers.some((browser) => browser.id === browser_id))
      note([
        "yellow",
        `That browser allowed ${name}, which stays: patchgate clients --revoke ${shortId(id)}`,
      ]);
  }
}
