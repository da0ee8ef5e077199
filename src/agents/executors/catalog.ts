import { findOnPath } from "../../base/process/find-program.ts";
import {
  configuredExecutors,
  type Executor,
  type ExecutorConfig,
  type ExecutorType,
} from "../../workspaces/executor-settings.ts";
import { type Ability, TRAITS } from "./traits.ts";

interface ExecutorDescription {
  name: string;
  type: ExecutorType;
  /** Its program was found. Whether it is logged in shows only when it runs. */
  available: boolean;
  fix?: string;
  warning?: string;
  confinement: string;
  abilities: readonly Ability[];
}

/** `allow_shell` means nothing to these. */
const ALWAYS_RUN_COMMANDS: ExecutorType[] = ["codex", "dsh", "command"];

/** Starts no process. `osSandbox` says whether Patchgate's own sandbox is switched on and installed. */
export function describeExecutors(config: ExecutorConfig, osSandbox: boolean): ExecutorDescription[] {
  return configuredExecutors(config).map((executor) => {
    const { abilities, install } = TRAITS[executor.type];
    const available = findProgram(executor) !== undefined;
    return {
      name: executor.name,
      type: executor.type,
      available,
      ...(available ? {} : { fix: `${executor.argv[0]} was not found. ${install}` }),
      warning: available ? billingWarning(executor, process.env) : undefined,
      confinement: confinementOf(executor, osSandbox),
      abilities,
    };
  });
}

export function findProgram({ argv: [program = ""], env }: Executor): string | undefined {
  return findOnPath(program, env.PATH);
}

/** Warns of an API key that the agent merely inherits. A key that the executor's configuration names is intended. */
export function billingWarning(
  { name, type, env, pass_env }: Executor,
  inherited: NodeJS.ProcessEnv,
): string | undefined {
  const key = TRAITS[type].billedKey;
  if (key === undefined || !inherited[key] || key in env || pass_env.includes(key)) return undefined;
  return `${key} is set, so ${name} bills that key even if a subscription is logged in. To use the subscription, set executors.${name}.env.${key} to "". To keep the key without this warning, name it in executors.${name}.pass_env.`;
}

function confinementOf({ type, allow_shell }: Executor, osSandbox: boolean): string {
  const { ownSandbox, limits } = TRAITS[type];
  if (ownSandbox && !osSandbox) return `${limits}, and read anywhere`;
  const outer = osSandbox ? "Patchgate's OS sandbox, network open" : "No OS sandbox";
  const shell = allow_shell ? ", shell allowed" : ", no shell";
  return `${outer}; ${limits}${ALWAYS_RUN_COMMANDS.includes(type) ? "" : shell}`;
}
