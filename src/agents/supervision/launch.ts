import { PatchgateError } from "../../base/errors.ts";
import type { AgentLaunch } from "../executors/assignment.ts";
import type { Executor } from "../../workspaces/executor-settings.ts";
import { TRAITS } from "../executors/traits.ts";
import { type Child } from "../../base/process/child.ts";
import { startAgent } from "../../sandbox/agent.ts";
import { chooseSandbox } from "../../sandbox/sandbox.ts";
import type { Surroundings } from "../../sandbox/environment.ts";
import type { HostedRun } from "../../runs/host.ts";
import { storeOf } from "../../workspaces/private-store.ts";

interface Launcher {
  launch: AgentLaunch;
  confined: boolean;
  ownSandboxFails: boolean;
}

/** Starts an agent's programs so that the run can collect them, inside the OS sandbox. */
export async function launcherFor(
  run: HostedRun,
  executor: Executor,
  worktree: Surroundings["worktree"],
): Promise<Launcher> {
  const { context, workspace } = run;
  const adopt = (child: Child): Child => {
    if (child.id !== undefined) run.adopt(child.id);
    return child;
  };
  const { ownSandbox } = TRAITS[executor.type];
  const sandbox = await chooseSandbox(workspace);
  if ("reason" in sandbox) {
    throw new PatchgateError(
      "EXECUTOR_UNAVAILABLE",
      `The executor ${executor.name} runs only in a sandbox, and ${sandbox.reason}.`,
      sandbox.fix,
      { executor: executor.name, reason: "sandbox_required" },
    );
  }
  const { repository } = await storeOf(context, workspace);
  const { stateDir, config } = context;
  const surroundings = { worktree, repository, stateDir, hiddenPaths: [config.file] };
  return {
    launch: (command, home) =>
      adopt(startAgent(command, sandbox, surroundings, { ...home, state: executor.state_paths })),
    confined: sandbox.kind !== "unconfined" || ownSandbox,
    ownSandboxFails: ownSandbox && !(await sandbox.canNest()),
  };
}
