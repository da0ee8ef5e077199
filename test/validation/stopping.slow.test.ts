import { randomUUID } from "node:crypto";
import { expect, test } from "vitest";
import { MAX_RESULT_CHARS } from "../../src/mcp/budget.ts";
import { collectGroup } from "../../src/base/process/group.ts";
import { identify } from "../../src/base/process/identity.ts";
import { LOG_HEAD_CHARS, LOG_TAIL_CHARS } from "../../src/base/process/log.ts";
import { processesWith, sandboxTest } from "../base/process/support.ts";
import { project, sh } from "./support.ts";

const WAIT = { timeout: 60_000 };

/** A shell command that leaves a child behind, and waits until that child runs. */
function leaveChild(marker, prefix = "") {
  return `${prefix} sh -c 'touch up; sleep 300; :' ${marker} & until [ -e up ]; do sleep 0.02; done`;
}

test.each(["auto", "off"])("with sandbox %s, a timeout ends the whole process group", async (sandbox) => {
  const marker = randomUUID();
  const { run } = await project();
  const report = await run(
    { ...sh(`${leaveChild(marker)}; wait`), timeout_seconds: 1 },
    { sandbox: { sandbox } },
  );
  expect(report).toMatchObject({ status: "INCOMPLETE", reason: "timeout", cleanup: "success" });
  await expect.poll(() => processesWith(marker), WAIT).toBe(0);
});

test("the total limit cuts a step short, and is named", async () => {
  const { run } = await project();
  const report = await run({ validation: [sh("sleep 300")], total_timeout_seconds: 1 });
  expect(report).toMatchObject({
    status: "INCOMPLETE",
    detail: expect.stringContaining("total_timeout_seconds"),
  });
});

sandboxTest("a child that calls setsid dies when its step ends", async () => {
  const marker = randomUUID();
  const { run } = await project();
  expect((await run(sh(leaveChild(marker, "setsid")))).status).toBe("PASS");
  await expect.poll(() => processesWith(marker), WAIT).toBe(0);
});

sandboxTest(
  "a child that calls setsid dies when the run is aborted; the log is readable meanwhile",
  async () => {
    const marker = randomUUID();
    const { run, log } = await project();
    const controller = new AbortController();
    const running = run(sh(`${leaveChild(marker, "setsid")}; echo ready; wait`), {
      signal: controller.signal,
    });
    await expect.poll(log, WAIT).toContain("\nready\n");
    expect(processesWith(marker)).toBeGreaterThan(0);
    controller.abort();
    expect(await running).toMatchObject({ status: "INCOMPLETE", reason: "aborted" });
    await expect.poll(() => processesWith(marker), WAIT).toBe(0);
  },
);

test.runIf(process.platform === "linux")(
  "without a sandbox, a daemon that holds the output does not hold the run",
  async () => {
    const { run } = await project();
    const step = sh(
      `setsid sh -c 'echo $$; touch up; exec sleep 300' & until [ -e up ]; do sleep 0.02; done`,
    );
    const report = await run(step, { sandbox: { sandbox: "off" } });
    const daemon = identify(Number(report.steps[0].output_tail));
    if (daemon !== undefined) await collectGroup(daemon);
    expect(report.status).toBe("PASS");
  },
);

test("a run that is aborted before it starts runs nothing", async () => {
  const { run } = await project();
  expect(await run(sh("true"), { signal: AbortSignal.abort() })).toMatchObject({
    reason: "aborted",
    steps: [],
  });
});

test("a step that prints without end leaves a bounded log and report, and can be stopped", async () => {
  const { run, log } = await project();
  const controller = new AbortController();
  const running = run(sh("echo first; yes"), { signal: controller.signal });
  await expect.poll(log, WAIT).toContain("characters omitted");
  controller.abort();
  const report = await running;
  expect(report.reason).toBe("aborted");
  expect(JSON.stringify(report).length).toBeLessThan(MAX_RESULT_CHARS);
  expect(log().length).toBeLessThan(LOG_HEAD_CHARS + LOG_TAIL_CHARS + 100);
  expect(log().slice(0, 200)).toMatch(/^==> Checking out \w+\n==> check: .*\nfirst\ny\n/);
  expect(log().slice(-100)).toContain("<== check: aborted");
});
