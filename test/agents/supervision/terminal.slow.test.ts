import { spawn } from "node:child_process";
import { once } from "node:events";
import { expect, test } from "vitest";
import { createSite, nodeProfile, PROGRAM, until } from "../../support/gate.ts";
import { FOREVER, scripted } from "./support.ts";

const siteWith = (source, policy = {}) =>
  createSite(undefined, policy, { executors: { agent: scripted(source) } });

test("generate and refine show progress, then the proposal", async () => {
  const site = siteWith(`fs.appendFileSync("f.txt", prompt.slice(-1) + "\\n"); say("Added \\u001b[31mit.")`);
  const first = await site.cli(["generate", "Add d", "-e", "agent"]);
  expect(first).toMatchObject({ code: 0, stderr: expect.stringContaining("Starting agent") });
  expect(first.stdout).toContain("Added ^[[31mit.");
  expect(first.stdout).toContain(" c\n+d\n");

  const second = await site.cli(["refine", first.stdout.slice(0, 6), "Add e", "-e", "agent", "--json"]);
  expect(JSON.parse(second.stdout)).toMatchObject({
    state: "completed",
    output: expect.stringContaining("+d\n+e\n"),
  });
});

test("the exit code tells a failed task, a FAIL and bad usage apart", async () => {
  const site = siteWith(`if (prompt.includes("Write")) write("f.txt", "x")`, {
    validation: nodeProfile("process.exit(1)"),
  });
  const run = (...args) => site.cli(["generate", "-e", "agent", ...args]);
  expect(await run("Rest.")).toMatchObject({ code: 1, stderr: expect.stringContaining("PATCH_REJECTED") });
  expect(await run("Write.", "--max-rounds", "3")).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("Stopped after 2 rounds: the agent gave the same files again."),
  });
  expect((await run("Write.", "--max-rounds", "99")).code).toBe(2);
});

test("Ctrl-C interrupts the agent", async () => {
  const site = siteWith(FOREVER);
  const child = spawn(process.execPath, [PROGRAM, "generate", "Wait.", "-e", "agent"], {
    cwd: site.repo.root,
    env: site.env,
  });
  let stderr = "";
  child.stderr.on("data", (text) => (stderr += text));
  await until(() => stderr.includes("Starting agent"));
  child.kill("SIGINT");
  expect(await once(child, "close")).toEqual([1, null]);
  expect(stderr).toContain("TASK_INTERRUPTED");
});
