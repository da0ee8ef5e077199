import { spawn } from "node:child_process";
import { existsSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { text } from "node:stream/consumers";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { expect, onTestFinished } from "vitest";
import { pollUntil } from "../../src/base/poll.ts";
import { isAlive, pidOf } from "../../src/base/process/identity.ts";
import { databaseFile, openDatabase } from "../../src/base/db/database.ts";
import { openEngine } from "../../src/operations/engine.ts";
import { runs } from "../../src/base/db/runs.ts";
import { inProcessClient } from "./in-process.ts";
import { createRepo, scratch } from "./repo.ts";
import { ANY_SANDBOX } from "./sandbox.ts";

export const PROGRAM = resolve(import.meta.dirname, "../../dist/patchgate.js");

/** Turns `b` into `B` in the `f.txt` of `createRepo()`. */
export const EDIT = "--- a/f.txt\n+++ b/f.txt\n@@ -1,3 +1,3 @@\n a\n-b\n+B\n c\n";

/** A profile whose steps are Node scripts. */
export function nodeProfile(...scripts) {
  const validation = scripts.map((script, index) => ({
    name: `step ${index + 1}`,
    argv: [process.execPath, "-e", script],
  }));
  return { preparation: [], validation };
}

export async function until(condition) {
  expect(await pollUntil(condition, 60_000), `timed out waiting for ${condition}`).toBe(true);
}

/**
 * A configuration and a state directory in which `repo` is the writable workspace `app`.
 * `policy` adds keys to its entry, and `config` to the top level.
 */
export function createSite(repo = createRepo(), policy: any = {}, config: any = {}) {
  const home = scratch();
  // Hidden, as the usual place is.
  const stateDir = join(home, ".state");
  const configFile = join(home, "config.json");
  const env = { ...process.env, PATCHGATE_STATE_DIR: stateDir, PATCHGATE_CONFIG: configFile };
  const db = openDatabase(stateDir);
  const configure = (entry, top = config) => {
    const workspaces = [{ id: "app", root: repo.root, allow_write: true, ...entry }];
    writeFileSync(configFile, JSON.stringify({ workspaces, ...ANY_SANDBOX, ...top }));
  };
  configure(policy);

  onTestFinished(async () => {
    const live = () => {
      try {
        return existsSync(databaseFile(stateDir))
          ? runs.all(db, "").filter((run) => isAlive(run.runner))
          : [];
      } catch {
        return []; // The test damaged the database.
      }
    };
    await until(() => live().map((run) => endRunner(run.runner)).length === 0);
  });

  const site = {
    repo,
    home,
    stateDir,
    configFile,
    env,
    db,
    configure,
    /** An engine in this process. Its runners are the built ones. */
    engine: () => openEngine({ config: configFile, stateDir, runnerPath: join(PROGRAM, "../runner.js") }),
    /** Runs the built CLI, standing in the repository. */
    async cli(args, { input = "", env: extra = {}, cwd = repo.root }: any = {}) {
      const child = spawn(process.execPath, [PROGRAM, ...args], { cwd, env: { ...env, ...extra } });
      child.stdin.on("error", () => {}).end(input);
      const exit = new Promise((done) => child.on("close", (code, signal) => done(code ?? signal)));
      const [stdout, stderr, code] = await Promise.all([text(child.stdout), text(child.stderr), exit]);
      return { stdout, stderr, code };
    },
    /** The tools, called in this process. */
    open() {
      const client = inProcessClient(site.engine());
      return { ...site, ...toolCalls(client, repo), client };
    },
    /** Starts the built server, and connects a real client to it. */
    async connect({ args = ["serve"], env: extra = {}, capabilities = {} }: any = {}) {
      const client = new Client({ name: "test", version: "0" }, { capabilities });
      const options = {
        command: process.execPath,
        args: [PROGRAM, ...args],
        env: { ...env, ...extra },
        cwd: home,
      };
      const transport = new StdioClientTransport(options);
      onTestFinished(() => client.close());
      await client.connect(transport);
      return { ...site, ...toolCalls(client, repo), client, pid: transport.pid };
    },
  };
  return site;
}

function endRunner(runner) {
  try {
    process.kill(pidOf(runner), "SIGTERM");
  } catch {
    // It has just ended.
  }
}

/** Shorthands over any connected MCP client. */
export function toolCalls(client, repo) {
  const attempt = async (name, args = {}) => {
    const result = await client.callTool({ name, arguments: args });
    return JSON.parse(result.content[0].text);
  };
  const call = async (name, args = {}) => {
    const result = await client.callTool({ name, arguments: args });
    if (result.isError) throw new Error(`${name} was refused: ${result.content[0].text}`);
    return JSON.parse(result.content[0].text);
  };
  /** The error of a call that must be refused, and must leave every byte of the repository as it was. */
  const refusal = async (name, args = {}) => {
    const before = repo.fingerprint();
    const result = await client.callTool({ name, arguments: args });
    expect(result.isError, result.content[0].text).toBe(true);
    expect(repo.fingerprint()).toEqual(before);
    const { error } = JSON.parse(result.content[0].text);
    expect(error.message && error.hint).toBeTruthy();
    return error;
  };
  const submission = (change: any = EDIT) => ({
    workspace_id: "app",
    base_head: repo.git("rev-list", "-1", "--ignore-missing", "HEAD") || "unborn",
    ...(typeof change === "string" ? { diff: change } : change),
  });
  const applying = (id) => ({ patch_task_id: id, confirmation: "APPLY" });
  const committing = (id, message = "Change") => ({ patch_task_id: id, message, confirmation: "COMMIT" });
  const reverting = (id) => ({ patch_task_id: id, confirmation: "REVERT" });
  const whenReady = async (name, args) => {
    for (;;) {
      const result = await call(name, args);
      if (result.ready) return result;
    }
  };
  return {
    /** The result or `{error}`, whichever comes. */
    attempt,
    call,
    refusal,
    /** Submits a diff, or arguments such as `{edits}`, and gives the proposal's id. */
    submit: async (change?) => (await call("submit_controlled_patch", submission(change))).task_id,
    /** Submits whole files by path. */
    async propose(files, extra = {}) {
      const edits = Object.entries(files).map(([path, content]) => ({ path, content }));
      return (await call("submit_controlled_patch", submission({ edits, ...extra }))).task_id;
    },
    validate: (id, extra = {}) => whenReady("validate_controlled_patch", { patch_task_id: id, ...extra }),
    result: (id, extra = {}) => whenReady("task_result", { task_id: id, ...extra }),
    apply: (id) => call("apply_controlled_patch", applying(id)),
    commit: (id, message?) => call("commit_controlled_patch", committing(id, message)),
    revert: (id) => call("revert_controlled_patch", reverting(id)),
    refusedSubmit: (change) => refusal("submit_controlled_patch", submission(change)),
    refusedApply: (id) => refusal("apply_controlled_patch", applying(id)),
    refusedCommit: (id, message?) => refusal("commit_controlled_patch", committing(id, message)),
    refusedRevert: (id) => refusal("revert_controlled_patch", reverting(id)),
  };
}

/** A site with the tools in this process: what most workflow tests start from. */
export async function openGate(repo?, policy?, config?) {
  return createSite(repo, policy, config).open();
}

/** The same with the built server and a real client, for a test of the process or the protocol. */
export function openServer(repo?, policy?, config?) {
  return createSite(repo, policy, config).connect();
}
