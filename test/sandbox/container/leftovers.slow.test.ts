import { describe, expect, test } from "vitest";
import { unfinishedRuns } from "../../../src/base/db/runs.ts";
import { pidOf } from "../../../src/base/process/identity.ts";
import { IMAGES, lacksEngine } from "./engine.ts";
import { openContained, profile, sh, useEngine } from "./support.ts";

const FOREVER = "echo started; sleep 600";
const EVENTUALLY = { timeout: 120_000, interval: 1000 };

describe.skipIf(lacksEngine)("what is left on the engine", { timeout: 300_000 }, () => {
  const engine = useEngine();

  async function startJob(container, network = false) {
    const gate = openContained({}, { container, commands: { wait: { argv: sh(FOREVER), network } } });
    const { task_id } = await gate.call("run_command", {
      workspace_id: "app",
      command: "wait",
      wait_seconds: 0,
    });
    const progress = async () =>
      (await gate.call("task_result", { task_id, wait_seconds: 0, view: "log" })).progress;
    await expect.poll(progress, EVENTUALLY).toBe("started");
    return { ...gate, task_id };
  }

  test("after a cut link or a killed runner, there is no verdict and soon no container", async () => {
    const remote = { context: "far" };
    const validating = openContained({}, { container: remote, validation: profile(["sleep 601"]) });
    const id = await validating.submit();
    await validating.call("validate_controlled_patch", { patch_task_id: id, wait_seconds: 0 });
    const isValidating = () =>
      engine.containers().some((name) => /^sleep 601/m.test(engine.podman("top", name, "args")));
    await expect.poll(isValidating, EVENTUALLY).toBe(true);
    const [cutOff, ...killed] = await Promise.all([
      startJob({ ...remote, engine: "docker" }, true),
      startJob({ engine: "podman" }, true),
      startJob({ engine: "docker" }),
    ]);
    expect([engine.containers().length, engine.volumes().length]).toEqual([6, 4]);

    engine.cutLink();
    try {
      for (const { db } of killed) process.kill(pidOf(unfinishedRuns(db)[0].runner), "SIGKILL");
      const lost = { status: "INCOMPLETE", reason: "connection_lost" };
      expect(await validating.validate(id)).toMatchObject(lost);
      expect(await cutOff.result(cutOff.task_id)).toMatchObject({ reason: lost.reason });
      // No call reaches the killed runners' state directories, so the containers end by themselves.
      await expect.poll(() => [...engine.containers(), ...engine.volumes()], EVENTUALLY).toEqual([]);
    } finally {
      engine.mendLink();
    }
    expect(await cutOff.sh("echo back")).toMatchObject({ exit_code: 0, output: "back\n" });
  });

  test("gc removes our idle containers and snapshots, and nothing of anyone else's", async () => {
    const stranger = ["--name=patchgate-0123456789ab-x", "--network=none", "--volume=patchgate-data:/data"];
    engine.podman("run", "--detach", ...stranger, IMAGES.busybox, "sleep", "600");
    engine.podman("volume", "create", "unused");
    await openContained({}).sh("true");
    const everything = () => [...engine.containers(), ...engine.volumes()].sort();
    const others = everything();

    const busy = await startJob({ engine: "docker" });
    const running = everything();
    busy.configure({ ...busy.entry, validation: profile(["true"], ["mkdir deps"], { cache: {} }) });
    await busy.check({ "f.txt": "x\n" });
    expect(await busy.cli(["gc"])).toMatchObject({ code: 0, stderr: "" });
    expect(everything().filter((name) => !running.includes(name))).toEqual([
      expect.stringContaining("snapshots"),
    ]);
    expect(everything()).toEqual(expect.arrayContaining(running));

    // A live sandbox stays for as long as any of the repository's commands runs.
    await busy.sh("true");
    await busy.call("control_task", { task_id: busy.task_id, action: "interrupt" });
    await busy.result(busy.task_id);
    expect(await busy.cli(["gc"])).toMatchObject({ code: 0, stderr: "" });
    expect(everything()).toEqual(others);
  });
});
