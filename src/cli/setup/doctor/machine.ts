import { tmpdir } from "node:os";
import { describeExecutors } from "../../../agents/executors/catalog.ts";
import { routingPolicy, type ExecutorConfig } from "../../../workspaces/executor-settings.ts";
import { gitText } from "../../../base/git/run.ts";
import { OTHER_WAYS, sandboxStatus } from "../../../sandbox/sandbox.ts";
import type { SandboxSettings } from "../../../sandbox/settings.ts";
import { failed, passed, type Check } from "./check.ts";

function versionCheck(name: string, version: string, least: string): Check {
  if (version.localeCompare(least, "en", { numeric: true }) >= 0) return passed(name, version);
  return {
    name,
    status: "fail",
    message: `${version} is too old.`,
    fix: `Install ${name} ${least} or later.`,
  };
}

export function checkNode(): Check {
  return versionCheck("Node", process.versions.node, "20.20");
}

export async function checkGit(): Promise<Check> {
  try {
    const version = await gitText({ cwd: tmpdir() }, ["version"]);
    return versionCheck("git", version.replace(/^git version /, ""), "2.39");
  } catch (error) {
    return failed("git", error, "Make `git version` work in this terminal.");
  }
}

export async function checkSandbox(
  config: SandboxSettings,
  workspaces: readonly SandboxSettings[],
): Promise<Check> {
  const name = "sandbox";
  const settings = [config, ...workspaces];
  const isContained = workspaces.length > 0 && workspaces.every(({ container }) => container);
  const unconfined = `${isContained ? "Agents" : "Steps, commands and agents"} run with all your rights.`;
  if (settings.every(({ sandbox }) => sandbox === "off")) {
    const message = `It is off. ${unconfined}`;
    return { name, status: "warn", message, fix: 'Take "sandbox" out of the configuration.' };
  }
  const found = await sandboxStatus();
  if (found.available) return passed(name, `${found.program} works.`);
  const holding = workspaces.length > 0 ? workspaces : [config];
  const required = holding.some(
    ({ sandbox = "required", container }) => sandbox === "required" && !container,
  );
  const effect = required
    ? "Nothing runs without it."
    : isContained
      ? "No agent runs without it."
      : unconfined;
  const fix = required ? `${found.fix} ${OTHER_WAYS}` : found.fix;
  return { name, status: required ? "fail" : "warn", message: `${found.reason}. ${effect}`, fix };
}

/** No agent is started. A missing one is a failure only if the owner configured it. */
export function checkExecutors(config: ExecutorConfig, sandboxed: boolean): Check[] {
  const executors = describeExecutors(config, sandboxed);
  const checks = executors.map(({ name: executor, available, fix, warning, confinement }): Check => {
    const name = `executor ${executor}`;
    if (warning) return { name, status: "warn", message: `Found. ${confinement}.`, fix: warning };
    if (available) return passed(name, `Found; its login shows only when it runs. ${confinement}.`);
    return Object.hasOwn(config.executors, executor)
      ? { name, status: "fail", message: "It is configured, but cannot be started.", fix }
      : { name, status: "absent", message: "Optional, and not installed.", fix };
  });
  const names = executors.map(({ name }) => name);
  for (const unknown of config.executor_order?.filter((name) => !names.includes(name)) ?? []) {
    const fix = `Use these names: ${names.join(", ")}.`;
    checks.push({ name: "executor_order", status: "fail", message: `"${unknown}" is no executor.`, fix });
  }
  try {
    routingPolicy(config.codex_routing_policy, process.env);
  } catch (error) {
    checks.push(failed("routing policy", error, "Unset the variable."));
  }
  return checks;
}
