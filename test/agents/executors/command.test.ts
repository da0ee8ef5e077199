import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { identify } from "../../../src/base/process/identity.ts";
import { program, startTurn } from "./turn.ts";

const run = (argv, entry = {}, assignment = {}) =>
  startTurn("mine", { type: "command", argv, ...entry }, assignment);

test("the prompt arrives on stdin and in place of {prompt}, as text", async () => {
  const prompt = "$(touch x) $& {repo} 'é'\nsecond line";
  const argv = program(
    `console.log(JSON.stringify([fs.readFileSync(0, "utf8"), ...process.argv.slice(2)]))`,
    "--task={prompt}",
    "{repo}",
  );
  const { outcome, repo } = run(argv, {}, { prompt });
  expect(JSON.parse((await outcome).record.answer)).toEqual([prompt, `--task=${prompt}`, repo.root]);
});

test("a prompt of several lines goes past a package manager's batch file, and into no other", async () => {
  const [, script] = program("console.log(JSON.stringify(process.argv.slice(2)))");
  const throughBatchFile = (text) => {
    const launcher = join(script, "../agent.cmd");
    writeFileSync(launcher, text, { mode: 0o755 });
    return run([launcher, "{prompt}"], {}, { prompt: "one\ntwo" }).outcome;
  };
  for (const text of ['"%_prog%"  "%dp0%\\agent.cjs" %*\r\n', 'node  "%~dp0\\sub\\..\\agent.cjs" %*\r\n']) {
    expect(JSON.parse((await throughBatchFile(text)).record.answer)).toEqual(["one\ntwo"]);
  }
  expect((await throughBatchFile("python agent.py %*\r\n")).error?.details.reason).toBe("batch_file");
});

test("only allowed variables reach the agent", async () => {
  onTestFinished(() => void vi.unstubAllEnvs());
  for (const name of ["GITHUB_TOKEN", "OPENAI_API_KEY", "PWD", "MY_KEY"]) vi.stubEnv(name, "inherited");
  const argv = program("console.log(JSON.stringify(process.env))");
  const { record } = await run(argv, { pass_env: ["MY_KEY"], env: { MODE: "set" } }).outcome;
  const env = JSON.parse(record.answer);
  expect(env).toMatchObject({
    MY_KEY: expect.stringContaining("REDACTED"),
    MODE: "set",
    PATCHGATE_AGENT: "1",
  });
  for (const name of ["GITHUB_TOKEN", "OPENAI_API_KEY", "PWD"]) expect(env).not.toHaveProperty(name);
});

test("a missing program says so, and how to fix it", async () => {
  expect((await run(["no-such-agent-program"]).outcome).error).toMatchObject({
    code: "EXECUTOR_UNAVAILABLE",
    message: "The executor mine cannot start: no-such-agent-program was not found.",
    hint: expect.stringContaining("argv"),
  });
});

test.each([
  ["process.exit(7)", { exit_code: 7 }],
  ['process.kill(process.pid, "SIGKILL")', { signal: "SIGKILL" }],
])("a crash by %s keeps both outputs", async (end, details) => {
  const outcome = await run(program(`fs.writeSync(1, "so far"); fs.writeSync(2, "boom"); ${end}`)).outcome;
  expect(outcome).toMatchObject({
    record: { answer: "so far" },
    error: { code: "EXECUTOR_FAILED", details: { reason: "crashed", stderr: "boom", ...details } },
  });
});

test("a silent program is not stalled, but is held to the deadline", async () => {
  const turn = run(program("setInterval(() => {}, 1000)"), { stall_seconds: 0.01, timeout_seconds: 0.4 });
  expect((await turn.outcome).error?.code).toBe("EXECUTOR_TIMEOUT");
  expect((await turn.children[0].exit).kind).toBe("signal");
});

test("what the agent leaves running is ended", async () => {
  const argv =
    program(`const child = require("node:child_process").spawn("sleep", ["600"], { stdio: "inherit" });
    console.log(child.pid); child.unref();`);
  const { record, error } = await run(argv).outcome;
  expect(error).toBeUndefined();
  await vi.waitUntil(() => identify(Number(record.answer)) === undefined, 60_000);
});

test("of a flood of output the end is kept, and the cut is marked", async () => {
  const { record } = await run(program(`console.log("word ".repeat(1e6) + "The end.")`)).outcome;
  expect(record.answer).toMatch(/^\[4800009 earlier characters cut\]\n.*The end\.$/);
});

test("a prompt too long for an argument is refused before anything starts", async () => {
  const turn = run(program("", "{prompt}"), {}, { prompt: "x".repeat(200_000) });
  expect((await turn.outcome).error?.code).toBe("LIMIT_EXCEEDED");
  expect(turn.children).toEqual([]);
});
