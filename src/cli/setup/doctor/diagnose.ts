import { existsSync } from "node:fs";
import type { Database } from "../../../base/db/database.ts";
import type { Config } from "../../../workspaces/config-schema.ts";
import { loadConfig, parseConfig } from "../../../workspaces/config.ts";
import { configLocation, stateDirectory, type ConfigLocation } from "../../../workspaces/locations.ts";
import { listWorkspaces } from "../../../workspaces/registry.ts";
import { resolveWorkspace, type Workspace } from "../../../workspaces/workspace.ts";
import { failed, passed, type Check } from "./check.ts";
import { checkExecutors, checkGit, checkNode, checkSandbox } from "./machine.ts";
import { checkStateLocation } from "./state-location.ts";
import { checkBridge, checkState } from "./state.ts";
import { checkProjectRoot, checkWorkspace } from "./workspace.ts";

/** Runs every check that can run. A broken configuration or database hides only what depends on it. */
export async function diagnose(configFlag: string | undefined, withSelfTest = false): Promise<Check[]> {
  const stateDir = stateDirectory(process.env);
  const git = await checkGit();
  const { config, check: configCheck } = checkConfig(configLocation(configFlag, process.env));
  const { db, checks: stateChecks } = checkState(stateDir);
  const checks = [checkNode(), git, configCheck, ...stateChecks, ...checkStateLocation(stateDir)];

  let workspaces = manualWorkspaces(config);
  try {
    if (db) workspaces = listWorkspaces({ config, db });
    checks.push(...checkBridge(config.file, db));
  } catch (error) {
    checks.push(failed("state", error, "Check the permissions of the configuration's folder."));
  }
  checks.push(...config.projectRoots.map(checkProjectRoot));
  if (git.status === "ok") checks.push(...(await checkWorkspaces(workspaces, stateDir, db)));

  const sandbox = await checkSandbox(config, workspaces);
  checks.push(sandbox, ...checkExecutors(config, sandbox.status === "ok" && config.sandbox !== "off"));
  if (withSelfTest && git.status === "ok")
    checks.push(...(await (await import("./self-test/run.ts")).selfTest(config)));
  return checks;
}

/** The remaining checks go on with an empty configuration in place of a broken one. */
function checkConfig(location: ConfigLocation): { config: Config; check: Check } {
  const name = "configuration";
  const { file } = location;
  try {
    const config = loadConfig(location);
    if (config.workspaces.length + config.projectRoots.length > 0)
      return { config, check: passed(name, file) };
    const message = `${file} ${existsSync(file) ? "names no workspace" : "does not exist"}.`;
    const fix = "Run `patchgate init` in a repository, or name one with `patchgate serve REPO`.";
    return { config, check: { name, status: "warn", message, fix } };
  } catch (error) {
    return { config: parseConfig(file, ""), check: failed(name, error, `Correct ${file}.`) };
  }
}

function manualWorkspaces(config: Config): Workspace[] {
  return config.workspaces.map((entry) => resolveWorkspace(config, { ...entry, source: "manual" }, entry));
}

async function checkWorkspaces(workspaces: Workspace[], stateDir: string, db?: Database): Promise<Check[]> {
  const checks: Check[] = [];
  for (const workspace of workspaces) checks.push(...(await checkWorkspace(workspace, stateDir, db)));
  return checks;
}
