import { spawnSync } from "node:child_process";
import { expect, onTestFinished, test } from "vitest";
import { collectGroup } from "../../../src/base/process/group.ts";
import { currentProcess, identify } from "../../../src/base/process/identity.ts";

test.runIf(process.platform === "linux")(
  "a group without a leader is collected only if it is of this boot",
  async () => {
    const { stdout } = spawnSync("setsid", ["sh", "-c", "sleep 300 >/dev/null 2>&1 & echo $$ $!"]);
    const [leader, member] = String(stdout).split(" ").map(Number);
    const id = currentProcess().replace(/^\d+/, String(leader));
    onTestFinished(() => {
      if (identify(member)) process.kill(member);
    });
    await collectGroup(id.replace(/@\w+/, "@earlier"));
    expect(identify(member)).toBeDefined();
    await collectGroup(id);
    await expect.poll(() => identify(member), { timeout: 60_000 }).toBeUndefined();
  },
);
