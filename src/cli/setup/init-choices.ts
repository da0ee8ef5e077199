import { isDeepStrictEqual } from "node:util";
import { profileSchema, type Profile } from "../../base/schemas/profile.ts";
import { sandboxStatus } from "../../sandbox/sandbox.ts";
import type { Detected } from "../../workspaces/detection.ts";
import type { WrittenCommands } from "../../workspaces/detect/project.ts";
import type { Workspace } from "../../workspaces/workspace.ts";
import { ask, note } from "../terminal.ts";
import { layOut } from "./json-edit.ts";

export interface EntryFlags {
  id?: string;
  allowWrite?: boolean;
  freeCommands?: boolean;
  closeHome?: boolean;
  replaceProfile?: boolean;
}

/** The workspace before `init`. */
interface Standing {
  workspace: Workspace;
  /** Neither the configuration nor a bind from chat has it yet. */
  isNew: boolean;
  profile: Profile | undefined;
}

/** The keys to write into the entry. One that is undefined stays as it is. */
interface EntryChanges {
  id?: string;
  allow_write?: boolean;
  free_commands?: boolean;
  close_home?: boolean;
  sandbox?: Workspace["sandbox"];
  allow_unrelated_changes?: boolean;
  validation?: Detected["profile"];
  commands?: WrittenCommands;
}

/** What was detected, without the commands whose names are taken. Undefined if the workspace has it all. */
export function missingFrom({ workspace, profile }: Standing, detected: Detected): Detected | undefined {
  if (!detected.profile) return undefined;
  const missing = Object.entries(detected.commands).filter(([name]) => !workspace.commands?.[name]);
  const hasProfile = isDeepStrictEqual(profileSchema.parse(detected.profile), profile);
  return hasProfile && missing.length === 0
    ? undefined
    : { ...detected, commands: Object.fromEntries(missing) };
}

/** From the flags and, if `asks`, the user's answers. */
export async function chooseChanges(
  standing: Standing,
  proposed: Detected | undefined,
  flags: EntryFlags,
  asks: boolean,
): Promise<EntryChanges> {
  const { workspace, isNew, profile } = standing;
  const offered = !profile || flags.replaceProfile ? proposed : undefined;
  const accepted = offered && (!asks || (await acceptsProfile(offered))) ? offered : undefined;
  const addsCommands = accepted !== undefined && Object.keys(accepted.commands).length > 0;
  const offer = async (
    applies: boolean,
    question: string,
    byDefault: boolean,
  ): Promise<boolean | undefined> => (asks && applies ? agrees(question, byDefault) : undefined);
  return {
    id: flags.id,
    allow_write:
      flags.allowWrite ?? (await offer(isNew, "Permit APPLY, COMMIT and REVERT in this repository?", false)),
    free_commands: flags.freeCommands,
    close_home: flags.closeHome,
    sandbox: asks ? await chooseWithoutSandbox(workspace) : undefined,
    // Real checkouts are dirty. A workspace that exists keeps the gate that it has.
    allow_unrelated_changes: (isNew && workspace.allow_unrelated_changes === undefined) || undefined,
    validation: accepted?.profile,
    // An entry's commands hide those that it inherits, so they are written into it too.
    commands: addsCommands ? { ...workspace.commands, ...accepted.commands } : undefined,
  };
}

/** Asks only where there is no sandbox. Either answer is written down, so that the question is asked once. */
async function chooseWithoutSandbox({ sandbox, container }: Workspace): Promise<Workspace["sandbox"]> {
  const found = sandbox === undefined && container === undefined ? await sandboxStatus() : undefined;
  if (found === undefined || found.available) return undefined;
  note(
    `There is no sandbox here, because ${found.reason}. ${found.fix} A \`container\` in the configuration also serves.`,
  );
  const question = "Until then nothing runs. Run a model's code unconfined instead, with all your rights?";
  return (await agrees(question, false)) ? "off" : "required";
}

async function acceptsProfile({ toolchains, profile, commands }: Detected): Promise<boolean> {
  note(
    `Found ${toolchains.join(", ") || "checks"}. This tests each proposal, and gives a model commands to run:\n`,
    ["dim", layOut({ validation: profile, commands })],
  );
  return agrees("Pin it in the configuration? Unpinned, it follows HEAD.", true);
}

export async function agrees(question: string, byDefault: boolean): Promise<boolean> {
  for (;;) {
    const answer = await ask(`${question} ${byDefault ? "[Y/n]" : "[y/N]"} `);
    if (answer === "") return byDefault;
    if (/^(y|yes|n|no)$/i.test(answer)) return /^y/i.test(answer);
  }
}
