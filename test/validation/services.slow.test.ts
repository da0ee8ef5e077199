import { once } from "node:events";
import { createServer } from "node:net";
import { describe, expect, onTestFinished, test } from "vitest";
import { openCommands } from "../commands/support.ts";
import { lacksDatabases, SERVICES_SCENE } from "./services-scene.ts";
import { project, sh } from "./support.ts";

describe.skipIf(process.platform === "win32")("services", () => {
  test.skipIf(lacksDatabases)(
    "PostgreSQL and Redis are new for each validation, and kept for commands",
    { timeout: 300_000 },
    () => SERVICES_SCENE({}),
  );

  const LISTEN =
    "require('net').createServer((s) => s.on('error', () => process.exit(7)).on('data', () => process.exit(7))).listen(40123)";
  const node = (script) => [process.execPath, "-e", script];

  test.each([
    ["is not installed", ["no-such-server"], "spawn_error", /"no-such-server" could not be run/],
    ["exits", ["sh", "-c", "echo bad option; exit 2"], "spawn_error", /exited with 2.*bad option/],
    ["goes into the background", ["true"], "spawn_error", /foreground/],
    ["never answers", ["sleep", "600"], "timeout", /did not answer on port 40123 within 8 s/],
  ])("one that %s leaves no verdict", async (_, argv, reason, detail) => {
    const { run } = await project();
    const services = [{ name: "db", argv, port: 40_123 }];
    const limit = reason === "timeout" ? { default_step_timeout_seconds: 8 } : {};
    expect(await run({ services, validation: [sh("true")], ...limit })).toMatchObject({
      status: "INCOMPLETE",
      reason,
      detail: expect.stringMatching(detail),
      steps: [],
    });
  });

  test("a check that fails after its service has died is no FAIL", async () => {
    const { run } = await project();
    const kill =
      "require('net').connect(40123).resume().on('close', () => setTimeout(process.exit, 2000, 1)).write('x')";
    const services = [{ name: "db", argv: node(LISTEN), port: 40_123 }];
    expect(await run({ services, validation: [{ name: "check", argv: node(kill) }] })).toMatchObject({
      status: "INCOMPLETE",
      detail: 'Service "db" exited with 7.',
    });
  });

  test("without a loopback of their own, the checks never take another's server for their service", async () => {
    const server = createServer((socket) => socket.destroy()).listen(0, "127.0.0.1");
    onTestFinished(() => void server.close());
    await once(server, "listening");
    const { run } = await project();
    const services = [{ name: "db", argv: ["sleep", "600"], port: (server.address() as any).port }];
    expect(await run({ services, validation: [sh("true")] }, { sandbox: { sandbox: "off" } })).toMatchObject({
      reason: "preflight_failed",
      detail: expect.stringContaining("something else answers"),
    });
  });

  test("a command runs although a service does not, and says so", async () => {
    const services = [{ name: "db", argv: ["false"], port: 40_123 }];
    const gate = openCommands({ validation: { services, validation: [sh("true")] } });
    const result = await gate.run({ argv: ["echo", "ran"] });
    expect([result.output, JSON.stringify(result)]).toEqual([
      "ran\n",
      expect.stringContaining("exited with 1"),
    ]);
  });
});
