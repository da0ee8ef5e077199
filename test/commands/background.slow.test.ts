import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { sandboxTest } from "../base/process/support.ts";
import { createSite, nodeProfile, until } from "../support/gate.ts";
import { scratch } from "../support/repo.ts";
import { FOREVER, withAgentCalls } from "../agents/supervision/support.ts";

const node = (source) => [process.execPath, "-e", `const fs = require("fs"); ${source}`];

const commands = {
  show: node(`console.log(fs.readFileSync("f.txt", "utf8")); process.exitCode = 4`),
  format: node(`fs.writeFileSync("f.txt", fs.readFileSync("f.txt", "utf8").toUpperCase())`),
  clean: node(`fs.writeFileSync("f.txt", Buffer.alloc(1))`),
  nothing: node(""),
  train: node(`console.log("epoch", 1); ${FOREVER}`),
};

async function openJobs(policy = {}) {
  const gate = withAgentCalls(createSite(undefined, { commands, ...policy }).open());
  const start = async (command, extra = {}) =>
    (await gate.call("run_command", { workspace_id: "app", command, ...extra, wait_seconds: 0 })).task_id;
  return { ...gate, start, job: async (command, extra?) => gate.result(await start(command, extra)) };
}

test("a command runs on HEAD or on a proposal, and gives its exit status and log", async () => {
  const gate = await openJobs();
  gate.repo.write({ "f.txt": "uncommitted\n" });
  expect(await gate.job("show")).toMatchObject({
    ready: true,
    exit_code: 4,
    output: expect.stringContaining("a\nb\nc\n"),
  });
  expect((await gate.job("show", { patch_task_id: await gate.submit() })).output).toContain("a\nB\nc\n");
});

test("what a command changes becomes a proposal only on request, and under the same policy", async () => {
  const gate = await openJobs();
  const before = gate.repo.fingerprint();
  const [plain, idle, breach, proposed] = await Promise.all([
    gate.job("format"),
    ...["nothing", "clean", "format"].map((command) => gate.job(command, { propose: true })),
  ]);
  for (const result of [plain, idle])
    expect([result.exit_code, result.proposal_state]).toEqual([0, undefined]);
  expect([breach.exit_code, breach.proposal_state]).toEqual([0, undefined]);
  expect(gate.repo.fingerprint()).toEqual(before);
  await gate.apply(proposed.task_id);
  expect(gate.repo.read("f.txt")).toBe("A\nB\nC\n");
});

test("a running command's log can be followed, and the command cancelled", async () => {
  const gate = await openJobs();
  const task_id = await gate.start("train");
  await gate.logged(task_id, "epoch 1");
  const page = await gate.call("task_result", { task_id, view: "log", wait_seconds: 0 });
  expect(page).toMatchObject({ ready: false, progress: "epoch 1", next_offset: page.output.length });

  expect((await gate.refusal("control_task", { task_id, action: "steer", instruction: "x" })).code).toBe(
    "UNSUPPORTED_ACTION",
  );
  await gate.control(task_id, "interrupt");
  expect((await gate.result(task_id)).error.code).toBe("TASK_INTERRUPTED");
  await gate.settled();
});

test("only the owner's names are commands", async () => {
  const gate = await openJobs();
  for (const extra of [{ command: "constructor" }, { command: "show", argv: ["id"] }]) {
    expect((await gate.refusal("run_command", { workspace_id: "app", ...extra })).code).toBe(
      "INVALID_ARGUMENT",
    );
  }
});

sandboxTest("a command is sandboxed, follows the profile's preparation and has a deadline", async () => {
  const preparation = [{ name: "install", argv: node(`console.log("prepared", 1)`) }];
  const gate = await openJobs({ validation: { ...nodeProfile(""), preparation }, job_timeout_seconds: 2 });
  const ended = await gate.job("train");
  expect(ended).toMatchObject({ reason: expect.stringContaining("timeout"), sandboxed: true });
  const { output } = await gate.result(ended.task_id, { view: "log" });
  expect(output).toContain("==> install");
});

test("a long log is followed with or without offsets, and a proposal is then paged as any other", async () => {
  const go = join(scratch(), "go");
  const script = `seq 20000; until [ -e "$0" ]; do sleep 0.1; done; seq 9000 > new.txt; echo last line; exit 3`;
  const gate = await openJobs({ commands: { long: ["sh", "-c", script, go] }, sandbox: "off" });
  const poll = (task_id, offset?) =>
    gate.call("task_result", { task_id, view: "log", offset, wait_seconds: 0 });
  const [proposing, plain] = [await gate.start("long", { propose: true }), await gate.start("long")];
  for (const id of [proposing, plain]) await until(async () => (await poll(id, 0)).progress === "20000");
  const [first, second] = [await poll(plain, 0), await poll(plain)];
  expect(parseInt(second.output)).toBe(Number(first.output.trimEnd().split("\n").at(-1)) + 1);

  writeFileSync(go, "");
  await Promise.all([gate.result(proposing), gate.result(plain)]);
  const follow = async (id, extra) => {
    const pages = [await gate.result(id, extra)];
    while (pages.at(-1).next_offset)
      pages.push(await gate.result(id, { ...extra, offset: pages.at(-1).next_offset }));
    return pages;
  };
  const pages = await follow(proposing, {});
  expect(pages[0]).toMatchObject({ exit_code: 3, log: expect.stringContaining("last line") });
  expect(pages.map(({ output }) => output).join("")).toBe(
    (await gate.cli(["show", proposing, "--patch"])).stdout,
  );
  expect((await follow(plain, { view: "log", offset: first.next_offset })).at(-1)).toMatchObject({
    exit_code: 3,
    output: expect.stringContaining("last line"),
  });
});
