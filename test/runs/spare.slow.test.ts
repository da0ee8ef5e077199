import { expect, onTestFinished, test } from "vitest";
import { identify, pidOf } from "../../src/base/process/identity.ts";
import { runs } from "../../src/base/db/runs.ts";
import { nodeProfile, openServer, until } from "../support/gate.ts";
import { createRepo } from "../support/repo.ts";

const FAILS_ON_BAD = 'process.exit(require("fs").existsSync("bad") ? 1 : 0)';

/** A server that has done one run, and the pid of the runner that waits for the next. */
async function gateWithSpare() {
  const gate = await openServer(createRepo(), {
    validation: { ...nodeProfile(FAILS_ON_BAD), evidence_seconds: 0 },
  });
  await gate.validate(await gate.submit());
  const lastUsed = () => pidOf(runs.newest(gate.db, { kind: "validation" }).runner);
  return { gate, lastUsed, spare: lastUsed() };
}

test("a runner goes on to its server's next runs, and each has its own verdict", async () => {
  const { gate, lastUsed, spare } = await gateWithSpare();
  for (const [file, status] of [
    ["bad", "FAIL"],
    ["good", "PASS"],
  ]) {
    expect((await gate.validate(await gate.propose({ [file]: "" }))).status).toBe(status);
    expect(lastUsed()).toBe(spare);
  }
});

test("a runner's input is one line, whatever the configuration holds", async () => {
  const gate = await openServer(createRepo(), { validation: nodeProfile("// a\u2028b=0\u2029\n") });
  expect((await gate.validate(await gate.submit())).status).toBe("PASS");
});

test("a spare runner ends on SIGTERM", async () => {
  const { spare } = await gateWithSpare();
  process.kill(spare, "SIGTERM");
  await until(() => !identify(spare));
});

test("a spare runner that has died is passed over", async () => {
  const { gate, lastUsed, spare } = await gateWithSpare();
  process.kill(spare, "SIGKILL");
  await until(() => !identify(spare));
  expect((await gate.validate(await gate.propose({ next: "" }))).status).toBe("PASS");
  expect(lastUsed()).not.toBe(spare);
});

test("a spare runner ends when its server is killed", async () => {
  const { gate, spare } = await gateWithSpare();
  process.kill(gate.pid, "SIGKILL");
  await until(() => !identify(spare));
});

test("a spare runner does not keep its server from exiting", async () => {
  const { gate, spare } = await gateWithSpare();
  // The client's own `close` would go on to send signals.
  gate.client.transport._process.stdin.end();
  await until(() => !identify(gate.pid) && !identify(spare));
});

test("a spare runner that is busy, and so reads no input, still ends with its server", async () => {
  const { gate, spare } = await gateWithSpare();
  const id = identify(spare);
  onTestFinished(() => {
    if (identify(spare) === id) process.kill(spare, "SIGKILL");
  });
  process.kill(spare, "SIGSTOP");
  gate.client.transport._process.stdin.end();
  await until(() => !identify(gate.pid) && !identify(spare));
});
