import { expect, test } from "vitest";
import { pendingApprovals } from "../../src/base/db/approvals.ts";
import { entries, HUMAN } from "../mcp/support.ts";
import { nodeProfile, openGate } from "../support/gate.ts";
import { createRepo } from "../support/repo.ts";
import { inTerminal, terminalTest } from "./support.ts";

/** Runs `patchgate approve` away from the server's configuration. */
function atTerminal(gate, id, typing = {}) {
  return inTerminal(
    `approve ${id}`,
    { cwd: gate.home, env: { ...gate.env, PATCHGATE_CONFIG: undefined } },
    typing,
  );
}

async function waiting() {
  const gate = await openGate(createRepo(), HUMAN);
  const id = await gate.submit();
  return { gate, id, request: (await gate.refusedApply(id)).details.request_id };
}

terminalTest("a person reads the diff and types the word, and can do so only once", async () => {
  const { gate, id, request } = await waiting();
  expect((await atTerminal(gate, request.slice(0, 6), { "Type APPLY": "yes" })).code).toBe(1);
  await gate.refusedApply(id);

  const { code, screen } = await atTerminal(gate, request.slice(0, 6), { "Type APPLY": "APPLY" });
  expect(code).toBe(0);
  for (const fact of ["+B", gate.repo.root, gate.repo.head(), "Asked by: test", "Approved APPLY"])
    expect(screen).toContain(fact);
  await gate.apply(id);
  expect(entries(gate).at(-1)).toMatchObject({ outcome: "ok", approval: "terminal" });

  expect(await atTerminal(gate, request)).toMatchObject({
    code: 1,
    screen: expect.stringContaining("is spent"),
  });
  expect(entries(gate).at(-1)).toMatchObject({ action: "approve", outcome: "INVALID_STATE_TRANSITION" });
});

terminalTest("a person rejects with a comment, naming the request by its proposal", async () => {
  const { gate, id } = await waiting();
  await atTerminal(gate, id.slice(0, 8), { "Type APPLY": "REJECT", "Comment for": "Add a test" });
  expect((await gate.refusedApply(id)).details).toMatchObject({ status: "rejected", comment: "Add a test" });
});

test("a program can reject, but neither a pipe nor a flag approves", async () => {
  const { gate, id, request } = await waiting();
  expect(await gate.cli(["approve", request], { input: "APPLY\n" })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("Only a person at a terminal"),
  });
  expect(entries(gate).at(-1)).toMatchObject({
    action: "approve",
    outcome: "APPROVAL_REQUIRED",
    task_id: id,
  });
  expect((await gate.cli(["apply", id, "--confirm", "APPLY"])).stderr).toContain("APPROVAL_REQUIRED");
  expect((await gate.cli(["apply", id], { input: "APPLY\n" })).stderr).toContain("APPROVAL_REQUIRED");
  expect(pendingApprovals(gate.db)).toHaveLength(1);

  const { stdout } = await gate.cli(["approve", request, "--reject", "Too broad", "--json"]);
  expect(JSON.parse(stdout)).toMatchObject({ status: "rejected", comment: "Too broad" });
  expect((await gate.refusedApply(id)).message).toContain("Too broad");
  expect((await gate.cli(["approve"])).stderr).toContain("Nothing waits");
});

test("the queue is listed, and a request is shown exactly, as inert text", async () => {
  const { gate, id, request } = await waiting();
  const profile = nodeProfile("\u001b[2J\u202e\nValidation:");
  const { details } = await gate.refusal("configure_validation_profile", {
    workspace_id: "app",
    profile,
    confirmation: "CONFIGURE",
  });
  expect((await gate.cli(["approve"])).stdout.split("\n")).toEqual([
    expect.stringMatching(`^${request.slice(0, 8)} .* APPLY .* proposal ${id.slice(0, 8)}  from test$`),
    expect.stringContaining("CONFIGURE"),
    "",
  ]);
  expect(
    JSON.parse((await gate.cli(["approve", "--json"])).stdout).requests[1].content.profile,
  ).toMatchObject(profile);
  const { stdout } = await gate.cli(["approve", details.request_id, "--show"]);
  expect(stdout).toContain(String.raw`"-e","\u001b[2J<U+202E>\nValidation:"]`);
  for (const unknown of ["zz", ""]) expect((await gate.cli(["approve", unknown, "--reject"])).code).toBe(2);
  expect(pendingApprovals(gate.db)).toHaveLength(2);
});
