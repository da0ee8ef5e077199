import { execFileSync } from "node:child_process";
import { expect, onTestFinished, test } from "vitest";
import { identify, pidOf } from "../../src/base/process/identity.ts";
import { runs } from "../../src/base/db/runs.ts";
import { nodeProfile, openServer, until } from "../support/gate.ts";
import { createRepo } from "../support/repo.ts";

/** A server that has done one run, and the pid of the runner that waits for the next. */
async function gateWithSpare() {
  const gate = await openServer(createRepo(), { validation: nodeProfile("") });
  await gate.validate(await gate.submit());
  const used = () => runs.all(gate.db, "").map((run) => pidOf(run.runner));
  const spares = () =>
    execFileSync("ps", ["-A", "-ww", "-o", "pid=,ppid=,args="], { encoding: "utf8" })
      .split("\n")
      .map((line) => line.trim().split(/\s+/))
      .filter((words) => Number(words[1]) === gate.pid && words.includes("spare"))
      .map(([pid]) => Number(pid))
      .filter((pid) => !used().includes(pid));
  await until(() => spares().length === 1);
  return { gate, used, spare: spares()[0] };
}

test("the next run goes to the spare runner, which serves no other", async () => {
  const { gate, used, spare } = await gateWithSpare();
  expect((await gate.validate(await gate.propose({ next: "" }))).status).toBe("PASS");
  expect(used()).toContain(spare);
  await until(() => !identify(spare));
});

test("a spare runner that has died is passed over", async () => {
  const { gate, used, spare } = await gateWithSpare();
  process.kill(spare, "SIGKILL");
  await until(() => !identify(spare));
  expect((await gate.validate(await gate.propose({ next: "" }))).status).toBe("PASS");
  expect(used()).not.toContain(spare);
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
