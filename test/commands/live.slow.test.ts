import { existsSync, readdirSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import Libsql from "libsql";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { databaseFile } from "../../src/base/db/database.ts";
import { runs } from "../../src/base/db/runs.ts";
import { isAlive, pidOf } from "../../src/base/process/identity.ts";
import { processesWith, sandboxTest } from "../base/process/support.ts";
import { until } from "../support/gate.ts";
import { repositoryHome } from "../../src/base/git/private-store.ts";
import { listSlots } from "../../src/worktree/pool/slots.ts";
import { createRepo, scratch } from "../support/repo.ts";
import { LIVE_SCENES } from "./live.ts";
import { openCommands, sh } from "./support.ts";

const node = (source) => [process.execPath, "-e", source];
const PORT = 48_213;
const SERVE = node(
  `http.createServer((_, r) => r.end(fs.readFileSync("f.txt"))).listen(${PORT}, "127.0.0.1", () => console.log("up"))`,
);
const GET = node(`http.get("http://127.0.0.1:${PORT}", (r) => r.pipe(process.stdout))`);

describe("in the sandbox", () => {
  for (const [name, scene] of Object.entries(LIVE_SCENES)) sandboxTest(name, () => scene({}));
});

describe.runIf(process.platform === "linux")("unconfined", () => {
  for (const [name, scene] of Object.entries(LIVE_SCENES)) test(name, () => scene({ sandbox: "off" }));
});

sandboxTest("a server is reached by its change's commands, from any client, and by nobody else", async () => {
  const gate = openCommands();
  const first = await gate.propose({ "f.txt": "one\n" });
  const server = await gate.connect();
  const { task_id } = await server.call("run_command", {
    workspace_id: "app",
    argv: SERVE,
    patch_task_id: first,
    wait_seconds: 0,
  });
  await gate.printed(task_id, "up");
  process.kill(server.pid, "SIGKILL");

  expect((await gate.run({ argv: GET, patch_task_id: first })).output).toBe("one\n");
  await gate.run({ argv: sh("echo kept > /tmp/note"), patch_task_id: first });
  expect((await gate.cli(["run", first, "--", "cat", "/tmp/note"])).stdout).toBe("kept\n");
  expect(await gate.run({ argv: GET })).toMatchObject({
    exit_code: 1,
    notes: [expect.stringContaining(task_id)],
  });
  await expect(
    new Promise((resolve, reject) => connect(PORT, "127.0.0.1", () => resolve(0)).on("error", reject)),
  ).rejects.toThrow("ECONNREFUSED");

  // Another command sees no process but its own.
  const probe = await gate.run({
    argv: sh("cat /proc/[0-9]*/cmdline | grep -c 'create[S]erver'; kill -KILL -1"),
    patch_task_id: first,
  });
  expect(probe.output).toMatch(/^0\n/);
  expect((await gate.run({ argv: GET, patch_task_id: first })).output).toBe("one\n");
});

sandboxTest("a killed resident leaves no process, and the next command gets a new one", async () => {
  const gate = openCommands();
  const marker = `live-${process.pid}`;
  const task_id = await gate.start({ argv: sh("setsid sh -c 'echo up; sleep 600' $0 & wait", marker) }, "up");
  const { runner } = runs.newest(gate.db, {});
  process.kill(pidOf(runner), "SIGKILL");
  await until(() => processesWith(marker) === 0);
  expect((await gate.result(task_id)).error.code).toBe("EXECUTOR_FAILED");
  expect((await gate.run({ argv: ["true"] })).exit_code).toBe(0);

  const next = runs.newest(gate.db, {}).runner;
  await gate.cli(["gc"]);
  expect([isAlive(next), readdirSync(gate.stateDir).filter((name) => name.startsWith("patchgate-"))]).toEqual(
    [false, []],
  );
});

sandboxTest("a running command cannot lead a revision's files out of the worktree", async () => {
  const gate = openCommands({}, createRepo({ "d/f.txt": "a\n" }));
  const outside = scratch();
  const first = await gate.propose({ "d/f.txt": "one\n" });
  const script = `rm -r d .git; ln -s "$0" d; ln -s "$0" .git; echo linked; until [ -f d/new.txt ]; do sleep 0.05; done; cat d/*; git status --short`;
  const task_id = await gate.start({ argv: sh(script, outside), patch_task_id: first }, "linked");
  await gate.propose({ "d/new.txt": "two\n" }, { parent_task_id: first });
  await gate.printed(task_id, "two");
  expect(readdirSync(outside)).toEqual([]);
  expect(existsSync(gate.repo.path("d/new.txt"))).toBe(false);
});

sandboxTest("commands that reach the resident together each get their own caller's variables", async () => {
  const gate = openCommands();
  const changes = [await gate.propose({ "f.txt": "one\n" }), await gate.propose({ "f.txt": "two\n" })];
  await gate.run({ argv: ["true"] });
  const resident = pidOf(runs.newest(gate.db, {}).runner);
  onTestFinished(() => void vi.unstubAllEnvs());
  // It is paused at a moment when it can hold no lock.
  const other = new Libsql(databaseFile(gate.stateDir));
  other.exec("PRAGMA busy_timeout = 20000; BEGIN EXCLUSIVE");
  process.kill(resident, "SIGSTOP");
  other.exec("ROLLBACK");
  const started = [];
  try {
    for (const patch_task_id of changes) {
      vi.stubEnv("LC_CALLER", patch_task_id);
      started.push(await gate.run({ argv: sh("echo $LC_CALLER"), patch_task_id, wait_seconds: 0 }));
    }
  } finally {
    process.kill(resident, "SIGCONT");
  }
  for (const [index, { task_id }] of started.entries())
    expect((await gate.result(task_id)).output).toBe(`${changes[index]}\n`);
});

sandboxTest("a service outlasts the commands, and so cannot write to their worktree", async () => {
  const argv = sh('touch planted; exec "$@"', "sh", ...node(`net.createServer().listen(${PORT})`));
  const validation = {
    services: [{ name: "db", argv, port: PORT }],
    validation: [{ name: "t", argv: ["true"] }],
  };
  const gate = openCommands({ validation }, createRepo({ "f.txt": "a\n" }));
  // Below a hidden folder, the worktree is mounted a second time.
  const env = { PATCHGATE_STATE_DIR: join(scratch(), ".state") };
  onTestFinished(async () => {
    await gate.cli(["gc"], { env });
  });
  const { stdout, stderr } = await gate.cli(["run", "--", ...sh("touch own; ls")], { env });
  expect([stdout, stderr]).toEqual(["f.txt\nown\n", expect.not.stringContaining("Service")]);
});

sandboxTest(
  "a worktree is reset beside a service without git, and passed on only once that has ended",
  async () => {
    const count = `let n = 0; http.createServer((_, res) => res.end(String(++n))).listen(${PORT})`;
    const validation = {
      services: [{ name: "db", argv: node(count), port: PORT }],
      validation: [{ name: "t", argv: ["true"] }],
    };
    const gate = openCommands({ validation }, createRepo({ "f.txt": "a\n" }));
    const ask = node(`fetch("http://127.0.0.1:${PORT}").then((res) => res.text()).then(console.log)`);
    const look = sh('ls; cat f.txt; "$@"; touch stray; echo edited >f.txt', "sh", ...ask);
    const output = async (patch_task_id) => (await gate.run({ argv: look, patch_task_id })).output;
    const waiting = () =>
      listSlots(repositoryHome(gate.stateDir, gate.repo.root)).filter(({ holder }) => holder === "warm");
    const first = await gate.propose({ "f.txt": "first\n" });
    expect([await output(first), waiting()]).toEqual(["f.txt\nfirst\n1\n", []]);
    const second = await gate.propose({ "f.txt": "second\n" }, { parent_task_id: first });
    expect(await output(second)).toBe("f.txt\nsecond\n2\n");
    const { proposal } = await gate.run({ argv: sh("echo g >g.txt"), patch_task_id: second, propose: true });
    expect(proposal.files.map(({ path }) => path)).toEqual(["f.txt", "g.txt"]);
    expect(await output(await gate.propose({ "f.txt": "other\n" }))).toBe("f.txt\nother\n1\n");
  },
);
