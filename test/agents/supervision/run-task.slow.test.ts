import { expect, test } from "vitest";
import { ledger } from "../../../src/base/db/ledger.ts";
import { createRepo } from "../../support/repo.ts";
import { connectAgent, recorded, scripted, withAgent } from "./support.ts";

test("the agent sees uncommitted edits, and what it writes is thrown away and reported", async () => {
  const repo = createRepo();
  repo.write({ "f.txt": "edited\n", "untracked.txt": "private\n" });
  const before = repo.fingerprint();
  const gate = await withAgent(
    scripted(
      `say(fs.readFileSync("f.txt", "utf8").trim(), fs.existsSync("untracked.txt")); write("notes.txt", "x")`,
    ),
    { repo },
  );
  const result = await gate.result(await gate.ask("What is in f.txt?"));

  expect(result).toMatchObject({
    state: "waiting_for_supervisor_review",
    ready: true,
    review_output: "edited false",
    discarded_writes: ["notes.txt"],
  });
  expect(result).not.toHaveProperty("proposal_state");
  expect(repo.fingerprint()).toEqual(before);
});

test("continue gives an agent without threads the earlier exchange, also after accept and a restart", async () => {
  const first = await withAgent(
    scripted(
      `say(prompt.includes("And then?") ? JSON.stringify(["Why?", "Because."].map((t) => prompt.includes(t))) : "Because.")`,
    ),
  );
  const id = await first.ask("Why?");
  await first.result(id);
  expect(
    await first.call("control_task", { task_id: id, action: "accept", summary: "Found the cause." }),
  ).toEqual({
    task_id: id,
    state: "completed",
  });
  expect(await first.result(id)).toMatchObject({ output: "Because.", summary: "Found the cause." });

  const second = await connectAgent(first);
  expect((await second.call("list_tasks", { query: "the cause" })).tasks).toMatchObject([{ task_id: id }]);
  await second.control(id, "continue", "And then?");
  expect(await second.result(id)).toMatchObject({ review_output: "[true,true]" });
});

test("an action that does not fit the task's state is refused", async () => {
  const gate = await withAgent(scripted(`write("f.txt", "x"); say("Done.")`));
  const [question, proposal] = [await gate.ask("Why?"), await gate.generate()];
  await Promise.all([gate.result(question), gate.result(proposal)]);
  const refused = async (task_id, action, instruction = "More.") =>
    (await gate.refusal("control_task", { task_id, action, instruction })).code;

  for (const action of ["continue", "accept", "steer", "interrupt"]) {
    expect(await refused(proposal, action)).toBe("INVALID_STATE_TRANSITION");
  }
  for (const action of ["steer", "interrupt", "discard"]) {
    expect(await refused(question, action)).toBe("INVALID_STATE_TRANSITION");
  }
  expect(await refused(question, "continue", " ")).toBe("INVALID_ARGUMENT");
});

test("a long answer is paged without loss", async () => {
  const gate = await withAgent(scripted(`for (let i = 0; i < 6000; i++) say("line " + i)`));
  const id = await gate.ask("Count.");
  let [text, offset] = ["", 0];
  while (offset !== undefined) {
    const page = await gate.result(id, { offset });
    expect(JSON.stringify(page).length).toBeLessThan(24_000);
    [text, offset] = [text + page.review_output, page.next_offset];
  }
  expect(text).toBe(Array.from({ length: 6000 }, (_, i) => `line ${i}`).join("\n"));
});

test("the thread, evidence and cost of a recorded agent reach the result and the ledger", async () => {
  const gate = await withAgent(recorded("claude", "work"), { policy: { sandbox: "off" } });
  const result = await gate.result(await gate.ask("Look."));

  expect(result).toMatchObject({
    thread_id: expect.stringMatching(/^[0-9a-f-]{36}$/),
    usage: { input_tokens: 400, output_tokens: 80, cost_usd: 0.0032 },
    evidence: [{ type: "fileChange" }, { type: "commandExecution", exit_code: 3 }, { status: "declined" }],
  });
  expect((await gate.result(result.task_id, { view: "evidence" })).evidence).toEqual(result.evidence);
  expect(ledger.all(gate.db, "WHERE cost_usd IS NOT NULL")).toMatchObject([
    { task_id: result.task_id, cost_usd: 0.0032 },
  ]);
});
