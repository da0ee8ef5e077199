import { randomBytes } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { addBusybox, IMAGES, lacksEngine } from "./engine.ts";
import { openContained, profile, useEngine } from "./support.ts";

const CACHED = { cache: { outputs: ["deps"] } };
const INSTALL = "mkdir deps; cat lock.txt >deps/version; cat /proc/sys/kernel/random/uuid >~/run";
const lastTail = ({ steps }) => steps.at(-1).output_tail;

describe.skipIf(lacksEngine)("validation in a container", { timeout: 300_000 }, () => {
  const engine = useEngine();

  test.each([
    { engine: "podman", image: IMAGES.busybox },
    { engine: "docker", image: IMAGES.gnu },
  ])("$engine, $image: preparation is cached, and no step can spoil the next run", async (container) => {
    const routes = "$(cut -f 2 /proc/net/route | grep -c 00000000)";
    const check = `[ ${routes} = 0 ] && cat deps/version f.txt && ls deps ~ >&2 && cat ~/run
      echo spoilt >deps/version; touch deps/extra ~/extra`;
    const gate = openContained(
      { "lock.txt": "1\n", "notes.md": "x\n" },
      { container, validation: profile([check], [`[ ${routes} = 1 ] && ${INSTALL}`], CACHED) },
    );
    const first = await gate.check({ "f.txt": "first\n" });
    expect(first).toMatchObject({ status: "PASS", sandboxed: true, preparation_cache: "miss" });
    expect(first.not_cached).toBeUndefined();
    const id = await gate.propose({ "f.txt": "second\n" });
    const second = await gate.validate(id);
    const withoutRun = (report) => lastTail(report).replace(/[\da-f-]{36}/, "");
    expect([second.preparation_cache, withoutRun(second)]).toEqual([
      "hit",
      withoutRun(first).replace("first", "second"),
    ]);

    // No key file names it. That the step names it is enough.
    const locked = await gate.check({ "lock.txt": "2\n" });
    expect([locked.preparation_cache, lastTail(locked)[0]]).toEqual(["miss", "2"]);
    const again = await gate.validate(id, { rerun: true });
    expect(again.preparation_cache).toBe("miss");
    expect(lastTail(again)).not.toBe(lastTail(second));
    expect([engine.containers(), engine.volumes()]).toEqual([[], [expect.stringContaining("snapshots")]]);

    engine.podman("volume", "rm", "--all");
    expect(await gate.check({ "f.txt": "third\n" })).toMatchObject({
      status: "PASS",
      preparation_cache: "miss",
    });
  });

  test("a FAIL is a FAIL, and a step that alters the tree leaves no verdict", async () => {
    const fail = "echo '/patchgate/tree/f.txt:2:1: error: wrong'; exit 3";
    const gate = openContained(
      { "step.sh": "true\n" },
      { container: { engine: "docker" }, validation: profile([". ./step.sh", "true"]) },
    );
    expect(await gate.check({ "step.sh": `${fail}\n` })).toMatchObject({
      status: "FAIL",
      failures: [{ path: "f.txt", line: 2 }],
      steps: [{ exit_code: 3 }],
    });
    const sly = "cp -p f.txt /tmp/t; printf 'a\\nX\\nc\\n' >f.txt; touch -r /tmp/t f.txt\n";
    expect(await gate.check({ "step.sh": sly })).toMatchObject({
      status: "INCOMPLETE",
      detail: expect.stringContaining('changed tracked files ("f.txt")'),
    });
  });

  test("a verdict is of the image's digest, and not of its name", async () => {
    const image = "localhost/moving";
    engine.podman("tag", IMAGES.busybox, image);
    const gate = openContained(
      {},
      { container: { image }, require_pass: true, validation: profile(["[ ! -e /new ]"]) },
    );
    const id = await gate.submit();
    expect((await gate.validate(id)).status).toBe("PASS");
    expect(await gate.validate(id)).toMatchObject({ status: "PASS", reused: true });
    engine.importImage(image, (root) => (addBusybox(root), writeFileSync(join(root, "new"), "")));
    expect(await gate.refusedApply(id)).toMatchObject({
      code: "VALIDATION_REQUIRED",
      message: expect.stringContaining("image"),
    });
    expect((await gate.validate(id)).status).toBe("FAIL");
    engine.podman("tag", IMAGES.busybox, image);
    await gate.apply(id);
  });

  test.each([
    [{ image: "localhost/absent" }, "podman pull localhost/absent"],
    [{ image: "localhost/absent", engine: "docker" }, "docker pull localhost/absent"],
    [{ image: IMAGES.bare }, "lacks tar"],
    [{ engine: "docker", context: "absent" }, "docker --context=absent info"],
  ])("with %j, a run is INCOMPLETE with the cause", async (container, cause) => {
    const gate = openContained({}, { container, validation: profile(["true"]) });
    expect(await gate.check({ "f.txt": "x\n" })).toMatchObject({
      status: "INCOMPLETE",
      reason: "container_unavailable",
      detail: expect.stringContaining(cause),
      steps: [],
    });
    expect([engine.containers(), engine.volumes()]).toEqual([[], []]);
  });

  test("doctor tries the engine and the image", async () => {
    const checkOf = async (container, program = "sh") => {
      const validation = { validation: [{ name: "check", argv: [program] }] };
      const { stdout } = await openContained({}, { container, validation }).cli(["doctor", "--json"]);
      return JSON.parse(stdout).checks.find(({ name }) => name === "container of app");
    };
    const found = (status, text) => ({ status, message: expect.stringContaining(text) });
    expect(await checkOf({ image: IMAGES.busybox, memory_mb: 64 }, "vi")).toMatchObject(
      found("ok", "no git"),
    );
    expect(await checkOf({}, "cargo")).toMatchObject(found("fail", "lacks cargo"));
    expect(await checkOf({ image: "localhost/absent" })).toMatchObject(found("fail", "no image"));
    expect([engine.containers(), engine.volumes()]).toEqual([[], []]);
  });

  test.each(["podman", "docker"])("%s on another machine is sent only what changed", async (name) => {
    const large = randomBytes(1_500_000).toString("base64");
    const gate = openContained(
      { "large.txt": large },
      { container: { engine: name, context: "far" }, validation: profile(["wc -c <large.txt; cat f.txt"]) },
    );
    const sentBy = async (work) => {
      const before = engine.sentBytes();
      await work();
      return engine.sentBytes() - before;
    };
    const validating = (text) => async () =>
      expect(lastTail(await gate.check({ "f.txt": text }))).toBe(`2000000\n${text}`);
    const running = (text) => async () => {
      const patch_task_id = await gate.propose({ "f.txt": text });
      expect((await gate.sh("wc -c <large.txt; cat f.txt", { patch_task_id })).output).toBe(
        `2000000\n${text}`,
      );
    };
    for (const work of [validating, running]) {
      expect(await sentBy(work("first\n"))).toBeGreaterThan(1_500_000);
      expect(await sentBy(work("second\n"))).toBeLessThan(300_000);
    }
  });
});
