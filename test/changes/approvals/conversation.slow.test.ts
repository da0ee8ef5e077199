import { expect, test } from "vitest";
import { FOREVER, scripted, withAgent } from "../../agents/supervision/support.ts";
import { createSite, EDIT, nodeProfile, until } from "../../support/gate.ts";
import { createRepo } from "../../support/repo.ts";
import { openBoth, openPage } from "./support.ts";

test("Send to agent gives the open comments to the agent that made the proposal", async () => {
  const agent = `write("f.txt", prompt.includes("review comment") ? "a\\nbee\\nc\\n" : "a\\nB\\nc\\n"); say(prompt);`;
  const gate = await withAgent(scripted(agent));
  const page = openPage(gate);
  const id = await gate.generate();
  await gate.result(id);
  expect(await page.actions(id)).not.toContain("send_to_agent");
  expect((await page.send("address_comments", { patch_task_id: id })).error.message).toContain(
    "no open comment",
  );
  await page.send("add_comment", { patch_task_id: id, body: "Spell it\nout", path: "f.txt", line: 2 });
  expect(await page.actions(id)).toContain("send_to_agent");

  const { task_id, executor } = await page.send("address_comments", {
    patch_task_id: id,
    change_request: "Be brief.",
  });
  expect(executor).toBe("agent");
  expect((await gate.result(task_id)).output).toContain("+bee");
  expect((await gate.result(task_id, { view: "answer" })).output).toContain(
    "- On f.txt:2:\n  Spell it\n  out\n\nBe brief.",
  );
  expect((await page.read("task", task_id)).comments).toMatchObject([
    { task_id: id, state: "open", changed_since: true, line: 2 },
  ]);
});

test("comments are not sent twice while an agent works on them", async () => {
  const gate = await withAgent(scripted(FOREVER));
  const page = openPage(gate);
  const id = await gate.submit();
  await page.send("add_comment", { patch_task_id: id, body: "Again" });
  const send = () => page.send("address_comments", { patch_task_id: id, executor: "agent" });
  const { task_id } = await send();
  expect((await send()).error.message).toContain(task_id);
  expect(await page.actions(id)).not.toContain("send_to_agent");
  await page.send("control_task", { task_id: task_id, action: "interrupt" });
  expect(await page.actions(id)).toContain("send_to_agent");
});

test("the page follows a validation's log by position, and stops it", async () => {
  const validation = nodeProfile(`console.log("begun"); ${FOREVER}`);
  const { page, submit } = openBoth(createRepo(), { validation, sandbox: "off" });
  const id = await submit();
  await page.send("validate_controlled_patch", { patch_task_id: id, wait_seconds: 0, rerun: false });
  await until(async () => /^begun$/m.test((await page.read("log", `${id}:0`)).text));
  const before = await page.read("log", `${id}:0`);
  expect(await page.actions(id)).toContain("interrupt");
  expect((await page.send("control_task", { task_id: id, action: "interrupt" })).validation).toMatchObject({
    status: "INCOMPLETE",
  });
  const after = await page.read("log", `${id}:${before.end}`);
  expect(before.text + after.text).toBe((await page.read("log", id)).text);
});

test("a command's row in the inbox has its exit code", async () => {
  const commands = { fail: [process.execPath, "-e", "process.exit(3)"] };
  const { page, call, result } = openBoth(createRepo(), { commands, sandbox: "off" });
  await result(
    (await call("run_command", { workspace_id: "app", command: "fail", wait_seconds: 0 })).task_id,
  );
  expect((await page.read("inbox")).tasks).toMatchObject([{ state: "completed", exit_code: 3 }]);
});

test("a review from the terminal: a title, comments, an agent's revision and the commit", async () => {
  const executors = { agent: scripted(`write("f.txt", "a\\nbee\\nc\\n");`) };
  const site = createSite(createRepo(), {}, { executors });
  const json = async (...args) => JSON.parse((await site.cli([...args, "--json"], { input: EDIT })).stdout);
  const { task_id: id } = await json("submit", "--title", "Name b");
  await site.cli([
    "comment",
    id.slice(0, 6),
    "--path",
    "f.txt",
    "--line",
    "2-3",
    "Spell",
    "it \u001b[31mout",
  ]);
  await site.cli(["comment", (await json("comment", id, "Never mind")).id.slice(0, 8), "--resolve"]);
  expect((await site.cli(["show", id])).stdout).toMatch(
    /Name b\n.*open, on f.txt:2-3\n {4}Spell it \^\[\[31mout\n.*resolved, on the whole change/s,
  );
  expect((await site.cli(["comment", id, "--path", "f.txt", "--line", "0", "x"])).code).toBe(2);

  const { task_id: revision } = await json("refine", id, "--comments", "-e", "agent");
  expect((await json("comment", revision)).comments.map(({ state }) => state)).toEqual(["open", "resolved"]);
  await site.cli(["commit", revision, "--branch", "topic", "--confirm", "COMMIT"]);
  expect(site.repo.git("log", "-1", "--format=%B", "topic")).toBe("Name b");
});
