import { expect, test } from "vitest";
import { createRepo } from "../../support/repo.ts";
import { scripted, withAgent } from "./support.ts";

const LOUD = `write("f.txt", "a\\nB\\nc\\n");`;

test("the proposal is what the agent left in its files, and the repository is untouched until APPLY", async () => {
  const repo = createRepo({ "f.txt": "a\nb\nc\n", ".gitignore": "build/\n" });
  repo.write({ "draft.txt": "mine\n" });
  const before = repo.fingerprint();
  const gate = await withAgent(
    scripted(`${LOUD} fs.mkdirSync("build"); write("build/out", "x");
      require("node:child_process").execSync("git -c user.name=A -c user.email=a@example.invalid commit -qam Mine");
      write("new.txt", "new\\n"); say("Made it loud.");`),
    { repo },
  );
  const result = await gate.result(await gate.generate());

  expect(result).toMatchObject({
    state: "completed",
    proposal_state: "proposed",
    executor: "agent",
    base_head: repo.head(),
    agent_message: "Made it loud.",
    files: [{ path: "f.txt" }, { path: "new.txt" }],
    output: expect.stringContaining("-b\n+B\n"),
  });
  expect(result).not.toHaveProperty("thread_id");
  expect(repo.fingerprint()).toEqual(before);
  await gate.apply(result.task_id);
  expect(repo.read("f.txt")).toBe("a\nB\nc\n");
});

test("the agent is told the request, the policy, the scope and the repository's notes", async () => {
  const repo = createRepo({ "f.txt": "", "AGENTS.md": "Use tabs.\n" });
  const gate = await withAgent(scripted(`write("f.txt", prompt)`), { repo });
  const { output } = await gate.result(await gate.generate("Add a greeting.", { allowed_paths: ["f.*"] }));
  for (const text of ["Add a greeting.", "move or delete", "f.*", "Use tabs.", "files_changed"]) {
    expect(output).toContain(text);
  }
});

test("a refinement starts from its parent's files, and is a whole proposal on the same base", async () => {
  const gate = await withAgent(scripted(`fs.appendFileSync("f.txt", "d\\n")`));
  const base = gate.repo.head();
  const parent = await gate.submit();
  gate.repo.commit({ "later.txt": "x\n" });
  const child = await gate.result(await gate.refine(parent, "Add d."));

  expect(child).toMatchObject({ base_head: base, parent_task_id: parent, kind: "refine" });
  expect(child.output).toContain("-b\n+B\n c\n+d\n");
  expect((await gate.result(parent)).output).not.toContain("+d");
});

test("an unborn repository gets its first files", async () => {
  const gate = await withAgent(scripted(`write("first.txt", "1\\n"); say("Hello.")`), {
    repo: createRepo(null),
  });
  expect(await gate.result(await gate.generate())).toMatchObject({
    base_head: null,
    files: [{ path: "first.txt" }],
  });
  expect(await gate.result(await gate.ask("Look."))).toMatchObject({ review_output: "Hello." });
});

test("a breach, or no change, fails the task and keeps the agent's last message", async () => {
  const gate = await withAgent(scripted(`eval(prompt.split("Your task:")[1]); say("All done.")`));
  const scoped = await gate.propose({ "f.txt": "x\n" }, { allowed_paths: ["f.txt"] });
  const cases = {
    binary: gate.generate(`write("f.txt", Buffer.alloc(1))`),
    protected_path: gate.generate(`write(".env", "A=1")`),
    no_change: gate.refine(scoped, "0"),
    out_of_scope: gate.refine(scoped, `write("g.txt", "x")`, { allowed_paths: ["*.txt"] }),
  };
  for (const [rule, started] of Object.entries(cases)) {
    expect(await gate.result(await started)).toMatchObject({
      state: "failed",
      partial_output: "All done.",
      error: { code: "PATCH_REJECTED", details: { problems: [{ rule }] } },
    });
  }
});

test("an agent's move and its new script become steps", async () => {
  const gate = await withAgent(
    scripted(`fs.renameSync("f.txt", "g.txt"); write("run.sh", "x", { mode: 0o755 })`),
  );
  expect(await gate.result(await gate.generate())).toMatchObject({
    owner_steps: [
      { action: "move", path: "f.txt", to: "g.txt" },
      { action: "make_executable", path: "run.sh" },
    ],
    files: [{ path: "run.sh" }],
  });
});

test("a secret in the agent's words is masked everywhere", async () => {
  const token = `ghp_${"a1B2c3D4e5F6".repeat(3)}`;
  const gate = await withAgent(scripted(`say("It is ${token}"); console.error("${token}"); process.exit(1)`));
  const id = await gate.generate();
  for (const view of ["result", "log", "answer"]) {
    const text = JSON.stringify(await gate.result(id, { view }));
    expect(text).toContain("REDACTED");
    expect(text).not.toContain(token);
  }
});

test("a missing agent fails its task with the fix, and bad options start nothing", async () => {
  const config = {
    codex_routing_policy: "explicit",
    executor_order: ["agent", "real"],
    executors: { real: scripted(LOUD) },
  };
  const gate = await withAgent({ type: "command", argv: ["/no/such/agent"] }, { config });
  const refused = async (args) =>
    (await gate.refusal("generate_controlled_patch", { workspace_id: "app", change_request: "Go.", ...args }))
      .code;

  expect(await refused({})).toBe("CODEX_ROUTING_REQUIRED");
  expect(await refused({ executor: "dsh", model: "m" })).toBe("UNSUPPORTED_ACTION");
  expect(await refused({ executor: "nobody" })).toBe("INVALID_ARGUMENT");
  expect(await refused({ executor: "real", change_request: " " })).toBe("INVALID_ARGUMENT");
  expect(await refused({ executor: "real", change_request: "x".repeat(100_001) })).toBe("LIMIT_EXCEEDED");
  expect((await gate.call("list_tasks")).tasks).toEqual([]);

  expect((await gate.result(await gate.generate())).error).toMatchObject({ code: "EXECUTOR_UNAVAILABLE" });
  expect(await gate.result(await gate.generate("Go.", { executor: "auto" }))).toMatchObject({
    state: "completed",
    executor: "real",
    executor_reason: expect.stringContaining("/no/such/agent was not found"),
  });
});
