import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { PatchgateError } from "../base/errors.ts";
import { openDatabase } from "../base/db/database.ts";
import { AGENT_MARKER } from "../agents/executors/traits.ts";
import { startImport } from "./maintenance/bridge/start.ts";
import { keepNoSpare } from "../runs/runner.ts";
import type { Config } from "../workspaces/config-schema.ts";
import type { Context } from "../workspaces/context.ts";
import { type LiveConfig, watchConfig } from "../workspaces/live-config.ts";
import { configLocation, stateDirectory } from "../workspaces/locations.ts";

/** What all the calls of one process share. Every interface opens one, and then only calls operations. */
export interface Engine extends Pick<Context, "db" | "stateDir" | "runnerPath"> {
  /** The configuration as its file has it now, or the last good one and what is wrong with the file. */
  config(): LiveConfig;
  /** Settles once calls need no longer wait for an import from Engineering Bridge. Undefined with nothing to import. */
  importing?: Promise<unknown>;
}

export interface EngineOptions {
  /** The configuration file. By default, PATCHGATE_CONFIG or the platform's usual place. */
  config?: string;
  /** By default, PATCHGATE_STATE_DIR or the platform's usual place. */
  stateDir?: string;
  runnerPath?: string;
  /** Told what the owner should know and no call reports, such as the outcome of an import. */
  onNotice?: (message: string) => void;
}

export function openEngine(options: EngineOptions = {}): Engine {
  refuseInsideAgent();
  const { onNotice = () => undefined } = options;
  const stateDir = stateDirectory(options.stateDir ? { PATCHGATE_STATE_DIR: options.stateDir } : process.env);
  return {
    stateDir,
    db: openDatabase(stateDir),
    runnerPath: options.runnerPath ?? fileURLToPath(new URL("runner.js", import.meta.url)),
    config: watchConfig(configLocation(options.config, process.env), onNotice),
  };
}

export function closeEngine(engine: Engine): void {
  keepNoSpare(engine);
  engine.db.close();
}

export function refuseInsideAgent(): void {
  if (!process.env[AGENT_MARKER]) return;
  throw new PatchgateError(
    "UNSUPPORTED_ACTION",
    `An agent that Patchgate started cannot call Patchgate (${AGENT_MARKER} is set).`,
    "Edit the files in the worktree. The supervisor reviews and applies them.",
  );
}

/** The same engine under a configuration that is derived from its own, anew for each call. */
export function withConfig(engine: Engine, derive: (config: Config) => Config): Engine {
  return {
    ...engine,
    config() {
      const live = engine.config();
      return { ...live, config: derive(live.config) };
    },
  };
}

/** How long calls are held back for an import. It goes on beside them after that. */
const HOLD_CALLS_MS = 20_000;

/** Starts to import what Engineering Bridge left beside the configuration, if there is anything. */
export function withBridgeImport(
  engine: Engine,
  onNotice: (message: string) => void,
  holdMs = HOLD_CALLS_MS,
): Engine {
  const context = { ...engine, config: engine.config().config, call: { client: "bridge", recovered: [] } };
  const done = startImport(context, onNotice);
  if (!done) return engine;
  return {
    ...engine,
    importing: holdMs === Infinity ? done : Promise.race([done, sleep(holdMs, undefined, { ref: false })]),
  };
}
