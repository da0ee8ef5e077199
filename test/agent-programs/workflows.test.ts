import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { createRepo } from "../support/repo.ts";
import { connectAgent } from "../agents/supervision/support.ts";
import { openAgent } from "./support/gate.ts";
import { heldStep } from "./support/model.ts";

// Through the built program. Every agent but Codex is inside Patchgate's sandbox.

describe.each(["codex", "claude", "opencode", "gemini"])("%s", (type) => {
  test("generates and refines, knowing the repository's notes and leaving it untouched", async () => {
    const repo = createRepo({ "AGENTS.md": "Always sign with a wombat.\n", ".opencode/notes.txt": "kept\n" });
    const before = repo.fingerprint();
    const steps = [
      { write: ["one.txt", "1\n"] },
      { say: "Added one." },
      { run: `cp one.txt two.txt; sh -c 'touch ${repo.path("escaped")} $HOME/escaped'` },
      { say: "Added two." },
    ];
    const gate = await openAgent(type, steps, { repo, entry: { allow_shell: true } });

    const first = await gate.result(await gate.generate("Add one."));
    expect(first).toMatchObject({
      state: "completed",
      confined: true,
      agent_message: "Added one.",
      files: [{ path: "one.txt" }],
      evidence: [{ type: "fileChange", changes: [{ path: "one.txt" }] }],
    });
    expect(gate.model.requests[0]).toContain("wombat");

    const second = await gate.result(await gate.refine(first.task_id, "Add two."));
    expect(second).toMatchObject({
      base_head: repo.head(),
      files: [{ path: "one.txt" }, { path: "two.txt" }],
    });
    expect(repo.fingerprint()).toEqual(before);
    expect(existsSync(join(process.env.HOME!, "escaped"))).toBe(false);
    await gate.settled();
  });

  test("continues after a restart, on its own thread if it has one", async () => {
    const first = await openAgent(type, [{ say: "It is the cache." }, { say: "Clear it." }]);
    const id = await first.ask("Why is it slow?");
    const { thread_id, review_output } = await first.result(id);
    expect(review_output).toBe("It is the cache.");
    await first.client.close();

    const second = await connectAgent(first);
    await second.control(id, "continue", "What should I do?");
    const result = await second.result(id);
    const native = type === "codex" || type === "claude";
    expect(result).toMatchObject({ review_output: "Clear it.", usage: { input_tokens: 200 } });
    expect(result.thread_id === thread_id).toBe(native);
    expect(first.model.requests[1]).toContain("It is the cache.");
    expect(first.model.requests[1].includes("You were asked earlier")).toBe(!native);
  });
});

test.each(["codex", "claude", "opencode"])(
  "%s is steered by a second server, once the first is killed",
  async (type) => {
    const held = heldStep({ say: "Still thinking." });
    // An agent may take the instruction at its next step, or ask the model again at once.
    const obey = (request) =>
      request.includes("Call it two") ? { write: ["two.txt", "2\n"] } : { status: 400 };
    const first = await openAgent(type, [held.step, obey, { say: "Done." }]);
    const id = await first.generate("Add a file.");
    await Promise.race([held.reached, first.result(id).then((ended) => expect.fail(JSON.stringify(ended)))]);
    process.kill(first.pid, "SIGKILL");

    const second = await connectAgent(first);
    await second.control(id, "steer", "Call it two.");
    await second.logged(id, "Steered");
    held.release();
    const result = await second.result(id);
    expect(result).toMatchObject({ state: "completed", files: [{ path: "two.txt" }] });
    expect(result).not.toHaveProperty("unread_instructions");
    await second.settled();
  },
);
