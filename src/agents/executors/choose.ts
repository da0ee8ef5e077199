import { PatchgateError } from "../../base/errors.ts";
import { operationStep } from "../../base/next-step.ts";
import { findProgram } from "./catalog.ts";
import {
  AUTO,
  configuredExecutors,
  type Executor,
  type ExecutorConfig,
  routingPolicy,
} from "../../workspaces/executor-settings.ts";
import { notInstalled } from "./failure.ts";
import { TRAITS } from "./traits.ts";

export interface ExecutorOptions {
  executor?: string;
  model?: string;
  reasoning_effort?: string;
  thread_id?: string;
}

export interface ExecutorChoice {
  executor: Executor;
  /** Why `auto` took this one. */
  reason?: string;
}

/** Starts no process. A named executor need not be installed: its task then fails, and says how to get it. */
export function chooseExecutor(config: ExecutorConfig, options: ExecutorOptions): ExecutorChoice {
  const { executor: name = "codex" } = options;
  if (name !== AUTO) {
    const executor = executorNamed(config, name);
    const refusal = objection(config, executor, options);
    if (refusal) throw refusal;
    return { executor };
  }

  const order = config.executor_order?.map((each) => executorNamed(config, each));
  const passedOver: string[] = [];
  for (const executor of order ?? configuredExecutors(config)) {
    const refusal = findProgram(executor) ? objection(config, executor, options) : notInstalled(executor);
    if (!refusal) {
      const first = `${executor.name} is the first in the configured order that is installed and supports the options.`;
      return { executor, reason: [first, ...passedOver].join(" ") };
    }
    passedOver.push(refusal.message);
  }
  throw new PatchgateError(
    "EXECUTOR_UNAVAILABLE",
    "No executor is both installed and able to take these options.",
    [
      "Leave out an option, or install an agent.",
      operationStep("list_workspaces", {}, "see how to install one"),
    ],
    { passed_over: passedOver },
  );
}

export function executorNamed(config: ExecutorConfig, name: string): Executor {
  const executors = configuredExecutors(config);
  const found = executors.find((executor) => executor.name === name);
  if (found) return found;
  throw new PatchgateError(
    "INVALID_ARGUMENT",
    `No executor is named ${JSON.stringify(name)}.`,
    `The executors are ${executors.map((executor) => executor.name).join(", ")}.`,
  );
}

function objection(
  config: ExecutorConfig,
  { name, type }: Executor,
  options: ExecutorOptions,
): PatchgateError | undefined {
  const unsupported = [
    ...(["model", "reasoning_effort"] as const).filter((option) => !TRAITS[type].abilities.includes(option)),
    ...(type === "codex" ? [] : (["thread_id"] as const)),
  ].find((option) => options[option] !== undefined);
  if (unsupported) {
    return new PatchgateError(
      "UNSUPPORTED_ACTION",
      `The executor ${name} takes no ${unsupported}.`,
      `Leave out ${unsupported}, or choose another executor.`,
    );
  }
  const explicit = type === "codex" && routingPolicy(config.codex_routing_policy, process.env) === "explicit";
  if (explicit && !(options.model?.trim() && options.reasoning_effort?.trim())) {
    return new PatchgateError(
      "CODEX_ROUTING_REQUIRED",
      `The routing policy is explicit, so ${name} needs both model and reasoning_effort.`,
      "Give both the model and the reasoning effort.",
    );
  }
  return undefined;
}
