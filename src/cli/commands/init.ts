import { Option, type Command } from "commander";
import { shellCommand } from "../../base/shell.ts";
import { addCommand, printJson } from "../command.ts";
import { openHere } from "../context.ts";
import { indent, printOmissions } from "../present.ts";
import { CLIENTS } from "../setup/clients.ts";
import type { InitOptions, InitResult } from "../setup/init.ts";
import { layOut } from "../setup/json-edit.ts";
import { print } from "../terminal.ts";
import { validateHead } from "./validate.ts";

export function addInit(program: Command): void {
  addCommand(program, "init", "register this repository and connect a client")
    .option("--id <id>", "the workspace's id (default: the folder's name)")
    .option("--allow-write", "permit APPLY, COMMIT and REVERT")
    .option("--no-allow-write", "make the workspace read-only")
    .option("--free-commands", "let a model run any program, confined (the default)")
    .option("--no-free-commands", "let it run only named commands")
    .option("--close-home", "hide your home from the sandbox (the default)")
    .option("--no-close-home", "leave it readable")
    .option("--no-profile", "pin no profile: the detected one follows HEAD")
    .option("--replace-profile", "replace its profile, and add missing commands")
    .addOption(
      new Option("--client <names...>", "print the entries for these clients").choices(Object.keys(CLIENTS)),
    )
    .option("--dry-run", "leave the configuration as it is")
    .option("-y, --yes", "ask nothing, as when there is no terminal")
    .action(async (options: InitOptions) => {
      const { init, mayAsk } = await import("../setup/init.ts");
      const { agrees } = await import("../setup/init-choices.ts");
      const result = await init(options);
      if (options.json) return printJson(result);
      present(result);
      if (result.dry_run || (result.profile !== "added" && result.profile !== "replaced")) return;
      if (mayAsk(options) && (await agrees("Try the profile on HEAD now?", true))) {
        await validateHead(await openHere(options));
      } else {
        const config = options.config === undefined ? [] : ["--config", options.config];
        print(`Next: \`${shellCommand(["patchgate", "validate", ...config])}\` tries the profile on HEAD.`);
      }
    });
}

function present(result: InitResult): void {
  const { config_file, changed, dry_run, workspace_id, root, allow_write, free_commands } = result;
  const verb = !changed ? "already in" : dry_run ? "would be saved in" : "saved in";
  print("Workspace ", ["bold", workspace_id], ` is ${root}`, ["dim", ` (${verb} ${config_file})`]);
  print(
    allow_write
      ? `APPLY, COMMIT and REVERT are permitted${result.allow_unrelated_changes ? ", also beside your edits to other files" : ""}.`
      : "It is read-only, from the terminal too. `patchgate init --allow-write` changes that.",
  );
  presentEnvironment(result);
  if (!free_commands)
    print("A model may run only named commands. `patchgate init --free-commands` allows any.");
  presentProfile(result);
  for (const { client, instruction, entry } of result.clients) {
    print("\n", ["bold", `${CLIENTS[client].title}.`], ` ${instruction}\n`, entry);
  }
  const others = Object.keys(CLIENTS).filter((name) => !result.clients.some(({ client }) => client === name));
  if (others.length > 0) print(`\nFor ${others.join(", ")}: patchgate init --client NAME`);
  print(["dim", "\nA running server sees the change at once. `patchgate doctor` checks the set-up."]);
}

function presentEnvironment({ environment, close_home }: InitResult): void {
  if (typeof environment === "object") {
    print(["yellow", `Nothing can run yet, because ${environment.reason}.`], ` ${environment.fix}`);
  } else if (environment === "unconfined") {
    print(["yellow", "Commands and tests run on a copy, but unconfined, with all your rights."]);
  } else {
    const home =
      close_home || environment === "container" ? "without your home" : "and can read much of your home";
    print(`Commands and tests run on a copy, confined, ${home}.`);
  }
}

function presentProfile({ profile, proposed }: InitResult): void {
  if (profile === "kept") {
    print("Its validation profile was kept.");
    if (!proposed) return;
    print("`patchgate init --replace-profile` would put this in its place:");
  } else if (profile === "none" || !proposed) {
    print(
      ["yellow", "No validation profile is pinned."],
      " The checks that HEAD has at the time will run, if any.",
    );
    return print('For others, write "validation" in the configuration: see docs/reference/validation.md.');
  } else {
    print(`Proposals are tested with this profile for ${proposed.toolchains.join(", ") || "its CI"}:`);
  }
  print(["dim", indent(layOut(proposed.profile), 2)]);
  for (const from of new Set(Object.values(proposed.steps_from))) {
    const names = Object.keys(proposed.steps_from).filter((name) => proposed.steps_from[name] === from);
    print(`From ${from}: `, ["dim", names.join("; ")]);
  }
  printOmissions(proposed);
  const commands = Object.entries(proposed.commands);
  if (commands.length === 0) return;
  print(profile === "kept" ? "It would add these commands:" : "A model may now run these commands by name:");
  for (const [name, command] of commands) {
    const { argv, network } = Array.isArray(command) ? { argv: command } : command;
    print(`  ${name}: `, ["dim", shellCommand(argv)], ["yellow", network ? " (reaches the registries)" : ""]);
  }
}
