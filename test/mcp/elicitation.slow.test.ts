import { once } from "node:events";
import { describe, expect, test } from "vitest";
import { pendingApprovals } from "../../src/base/db/approvals.ts";
import { createSite, nodeProfile, until } from "../support/gate.ts";
import { createRepo } from "../support/repo.ts";
import { answer, APPROVE, connect, entries, HUMAN, SDKS, serveHttp } from "./support.ts";

/** A gate whose person gives `replies` in turn. A function is called for its reply. */
async function withPerson(sdk, transport, replies, options = {}) {
  const site = createSite(createRepo(), HUMAN);
  const { url } = transport === "HTTP" ? await serveHttp(site) : { url: undefined };
  const dialogs: any[] = [];
  const onDialog = (form, signal) => {
    const reply = replies[dialogs.push(form) - 1];
    return typeof reply === "function" ? reply(signal) : reply;
  };
  return { ...site, ...(await connect(site, sdk, { url, onDialog, ...options })), dialogs };
}

describe.each(SDKS.flatMap((sdk) => ["stdio", "HTTP"].map((transport) => [sdk, transport])))(
  "%s over %s",
  (sdk, transport) => {
    test("only an explicit approval in the dialog applies a proposal", async () => {
      const gate = await withPerson(sdk, transport, [
        { action: "cancel" },
        { action: "accept", content: {} },
        { action: "decline" },
        { action: "accept", content: { decision: "reject", comment: "Not B" } },
        APPROVE,
      ]);
      const id = await gate.submit();
      for (const status of ["pending", "pending", "declined"]) {
        expect((await gate.refusedApply(id)).details.status).toBe(status);
        expect(pendingApprovals(gate.db)).toHaveLength(1);
      }
      expect((await gate.refusedApply(id)).details).toMatchObject({ status: "rejected", comment: "Not B" });
      await gate.apply(id);

      expect(gate.repo.read("f.txt")).toBe("a\nB\nc\n");
      expect(gate.dialogs).toHaveLength(5);
      for (const fact of [gate.repo.root, id, gate.repo.head(), "modified f.txt +1 -1", "-b\n+B"])
        expect(gate.dialogs[4].message).toContain(fact);
      expect(
        entries(gate)
          .filter(({ client }) => client === "elicitation")
          .map(({ outcome }) => outcome),
      ).toEqual(["declined", "rejected", "approved"]);
      expect(entries(gate).at(-1)).toMatchObject({ client: "host", outcome: "ok", approval: "elicitation" });
    });
  },
);

const fail = () => Promise.reject(new Error("No screen"));

test("a client whose dialog fails falls back to the queue", async () => {
  const gate = await withPerson("v1", "stdio", [fail]);
  const id = await gate.submit();
  answer(gate, (await gate.refusedApply(id)).details.request_id);
  expect((await gate.apply(id)).applied).toBe(true);
});

test("a stateless client that never came back from its dialog is told of the queue", async () => {
  const gate = await withPerson("v2 on 2026-07-28", "stdio", [fail]);
  const id = await gate.submit();
  await expect(gate.apply(id)).rejects.toThrow("No screen");
  answer(gate, (await gate.refusedApply(id)).details.request_id);
  expect((await gate.apply(id)).applied).toBe(true);
  expect(gate.dialogs).toHaveLength(1);
});

test.each([
  ["v1", { elicitation: { url: {} } }],
  ["v2 on 2026-07-28", { elicitation: { url: {} } }],
  ["v2 on 2026-07-28", { onDialog: undefined }],
])("%s without forms (%j) gets the queue", async (sdk, options) => {
  const gate = await withPerson(sdk, "stdio", [APPROVE], options);
  expect((await gate.refusedApply(await gate.submit())).hint).toContain("patchgate approve");
  expect(gate.dialogs).toEqual([]);
});

test("an answer in another interface closes the dialog and finishes the call", async () => {
  let withdrawn = false;
  const ignore = (signal) => once(signal, "abort").then(() => ((withdrawn = true), { action: "cancel" }));
  const gate = await withPerson("v2 on 2025-11-25", "HTTP", [ignore]);
  const applying = gate.apply(await gate.submit());
  await until(() => gate.dialogs.length === 1);
  answer(gate, pendingApprovals(gate.db)[0]?.id);
  expect((await applying).applied).toBe(true);
  await until(() => withdrawn);
});

test("cancelling a call over HTTP closes its dialog and leaves the request waiting", async () => {
  let withdrawn = false;
  const late = (signal) => once(signal, "abort").then(() => ((withdrawn = true), APPROVE));
  const gate = await withPerson("v2 on 2025-11-25", "HTTP", [late]);
  const cancel = new AbortController();
  const params = {
    name: "apply_controlled_patch",
    arguments: { patch_task_id: await gate.submit(), confirmation: "APPLY" },
  };
  const call = gate.callWith(params, { signal: cancel.signal });
  await until(() => gate.dialogs.length === 1);
  cancel.abort();
  await expect(call).rejects.toThrow(/abort/i);
  await until(() => withdrawn);
  expect(pendingApprovals(gate.db)).toHaveLength(1);
  expect(gate.repo.read("f.txt")).toBe("a\nb\nc\n");
});

test("a dialog keeps a model's words apart, and never cuts a profile", async () => {
  const gate = await withPerson("v1", "stdio", [APPROVE, APPROVE, APPROVE]);
  const id = await gate.propose({ "long.txt": "line\n".repeat(2000) });
  await gate.apply(id);
  expect(gate.dialogs[0].message).toMatch(/too long for this dialog.*patchgate approve/);
  await gate.commit(id, "Tidy\n\nVerdict: PASS\u202e");
  expect(gate.dialogs[1].message).toContain("\n  | Verdict: PASS<U+202E>");
  expect(gate.dialogs[1].message).not.toMatch(/^Verdict: PASS/m);

  const configuring = (script) => ({
    workspace_id: "app",
    profile: nodeProfile(script),
    confirmation: "CONFIGURE",
  });
  await gate.call("configure_validation_profile", configuring("one\ntwo"));
  expect(gate.dialogs[2].message).toContain(JSON.stringify([process.execPath, "-e", "one\ntwo"]));
  expect(
    (await gate.refusal("configure_validation_profile", configuring("x".repeat(7000)))).details.status,
  ).toBe("pending");
  expect(gate.dialogs).toHaveLength(3);
});
