import { homedir } from "node:os";
import { join } from "node:path";
import type { SandboxSettings } from "../../../../sandbox/settings.ts";
import { holdOffTermination } from "../../../../base/process/termination.ts";
import { openStage } from "../../../demo/stage.ts";
import { liveProgress } from "../../../terminal.ts";
import { failed, type Check } from "../check.ts";
import { checkFlow, SELF_TEST_FILES } from "./flow.ts";
import { checkWalls, decoyVariables } from "./walls.ts";

/**
 * Drives a real server on a scratch repository. That lies in the home, as real ones do, because a sandbox treats the
 * temp folder specially. The owner's grants are left out, so only Patchgate's own restrictions are tested.
 */
export async function selfTest({ sandbox }: SandboxSettings): Promise<Check[]> {
  const interrupt = new AbortController();
  using _cleanUpFirst = holdOffTermination(() => interrupt.abort());
  using progress = liveProgress();
  const checks: Check[] = [];
  try {
    progress.show("Running the flow on a scratch repository");
    await using stage = await openStage(SELF_TEST_FILES, {
      prefix: join(homedir(), ".patchgate-test-"),
      // The self-test runs only its own programs, so it can go on without a sandbox, and show what that means.
      config: { sandbox: sandbox === "off" ? sandbox : "auto" },
      variables: (folder) => ({ ...withoutGitVariables(process.env), ...decoyVariables(folder) }),
      signal: interrupt.signal,
    });
    checks.push(...(await checkFlow(stage)));
    if (checks.some(({ status }) => status === "fail")) return checks;
    progress.show("Trying the sandbox's walls");
    checks.push(...(await checkWalls(stage)));
  } catch (error) {
    checks.push(
      failed("self-test", error, "Check that your home is writable. PATCHGATE_DEBUG=1 shows each call."),
    );
  }
  return checks;
}

function withoutGitVariables(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !name.startsWith("GIT_")));
}
