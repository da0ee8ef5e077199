import { PatchgateError } from "../../base/errors.ts";
import { contains, realPath } from "../../base/paths.ts";
import { openDatabase } from "../../base/db/database.ts";
import { requireRepository } from "../../operations/repositories.ts";
import { chooseEnvironment } from "../../sandbox/choose.ts";
import type { Environment, NoEnvironment } from "../../sandbox/environment.ts";
import { readConfigText } from "../../workspaces/config-text.ts";
import { parseConfig } from "../../workspaces/config.ts";
import { detect, type Detected } from "../../workspaces/detection.ts";
import { configLocation, stateDirectory } from "../../workspaces/locations.ts";
import { requireStateOutside } from "../../workspaces/private-store.ts";
import { currentProfile } from "../../workspaces/profiles.ts";
import { workspaceAt, workspaceEvenUnlisted } from "../../workspaces/registry.ts";
import { projectRootOf, type Workspace } from "../../workspaces/workspace.ts";
import type { CommonOptions } from "../context.ts";
import { ask, isInteractive } from "../terminal.ts";
import { clientEntry, CLIENTS, launchOf, type ClientEntry, type ClientName, type Launch } from "./clients.ts";
import { chooseChanges, missingFrom, type EntryFlags } from "./init-choices.ts";
import { policyOf, saveConfig, withEntry } from "./register.ts";

export interface InitOptions extends CommonOptions, EntryFlags {
  /** False with `--no-profile`. */
  profile: boolean;
  client?: ClientName[];
  dryRun?: boolean;
  yes?: boolean;
}

export interface InitResult {
  config_file: string;
  /** Whether the file was changed or, in a dry run, would be. */
  changed: boolean;
  dry_run: boolean;
  workspace_id: string;
  root: string;
  allow_write: boolean;
  free_commands: boolean;
  close_home: boolean;
  /** Where programs will run, or why none can. */
  environment: Environment["kind"] | NoEnvironment;
  allow_unrelated_changes: boolean;
  /** `kept`: the workspace had one, and it stays. */
  profile: "added" | "replaced" | "kept" | "none";
  /** What was detected, without what the workspace had already. Its commands are added with its profile. */
  proposed?: Detected;
  server: Launch;
  clients: ClientEntry[];
}

/** Printed when none is chosen. All the entries together would push the result off the screen. */
const ONE_LINE_CLIENTS: ClientName[] = ["claude-code", "codex"];

/** Registers the repository that the user stands in. Only the configuration file is written. */
export async function init(options: InitOptions): Promise<InitResult> {
  const repository = await requireRepository(process.cwd());
  const { root } = repository;
  const stateDir = stateDirectory(process.env);
  const { file } = configLocation(options.config, process.env);
  requireStateOutside(stateDir, root);
  requireConfigOutside(file, root);

  const db = openDatabase(stateDir);
  const read = (): string => readConfigText({ file, named: false });
  /** The workspace as a configuration has it or, if that does not name the repository, as it would start. */
  const standing = (text: string): Workspace =>
    workspaceEvenUnlisted({ config: parseConfig(file, text), db }, root) as Workspace;

  const start = standing(read());
  const written = currentProfile(db, start);
  const before = {
    workspace: start,
    isNew: !workspaceAt({ config: parseConfig(file, read()), db }, root),
    profile: written?.source === "detected" ? undefined : written?.profile,
  };
  const detected = options.profile ? await detect(start, repository) : undefined;
  const proposed = detected && missingFrom(before, detected);

  const asks = mayAsk(options);
  const chosen = await chooseChanges(before, proposed, options, asks);
  const clients =
    options.client ??
    (asks ? await chooseClients() : undefined) ??
    (options.json ? allClients() : ONE_LINE_CLIENTS);
  const changes = Object.fromEntries(Object.entries(chosen).filter(([, value]) => value !== undefined));

  // The file is read again under the database's write lock, so two `init` at once both leave their entry.
  const { changed, workspace } = db.transaction(() => {
    const text = read();
    const { id, allow_write } = standing(text);
    // An entry does not inherit from a project root, so the gates that held until now are written into it.
    const projectRoot = projectRootOf(parseConfig(file, text), root);
    const initial = { id, root, allow_write, ...(projectRoot && policyOf(file, text, projectRoot.root)) };
    const edited = withEntry(file, text, { root, initial, changes });
    const workspace = checked(() => standing(edited));
    if (edited !== text && !options.dryRun) saveConfig(file, edited);
    return { changed: edited !== text, workspace };
  });

  const environment = await chooseEnvironment(workspace, root);
  const server = launchOf(file, stateDir);
  return {
    config_file: file,
    changed,
    dry_run: options.dryRun ?? false,
    workspace_id: workspace.id,
    root,
    allow_write: workspace.allow_write,
    free_commands: workspace.free_commands ?? true,
    close_home: workspace.close_home ?? true,
    environment: "reason" in environment ? environment : environment.kind,
    allow_unrelated_changes: workspace.allow_unrelated_changes ?? false,
    profile: chosen.validation ? (before.profile ? "replaced" : "added") : before.profile ? "kept" : "none",
    proposed,
    server,
    clients: clients.map((client) => clientEntry(client, server, root)),
  };
}

export function mayAsk({ yes, json, dryRun }: InitOptions): boolean {
  return isInteractive() && !yes && !json && !dryRun;
}

function requireConfigOutside(file: string, root: string): void {
  if (!contains(root, realPath(file))) return;
  throw new PatchgateError(
    "WORKSPACE_PRECONDITION_FAILED",
    `The configuration ${realPath(file)} would lie inside the repository ${root}.`,
    "Name a file outside it with --config: nothing in a repository may decide its own permissions.",
  );
}

/** A file that would not load is never saved. Of what `init` writes, only the id is the user's to get wrong. */
function checked(load: () => Workspace): Workspace {
  try {
    return load();
  } catch (error) {
    if (!(error instanceof PatchgateError) || error.code !== "INVALID_CONFIGURATION") throw error;
    const message = `Nothing was written, because the result would be refused: ${error.message}`;
    throw new PatchgateError(error.code, message, "Choose another --id.", error.details);
  }
}

function allClients(): ClientName[] {
  return Object.keys(CLIENTS) as ClientName[];
}

async function chooseClients(): Promise<ClientName[] | undefined> {
  const answer = (await ask(`Which client? ${allClients().join(", ")} (Enter skips) `)).toLowerCase();
  const chosen = allClients().filter((name) => name.startsWith(answer.replace(/\s+/g, "-")));
  return answer !== "" && chosen.length > 0 ? chosen : undefined;
}
