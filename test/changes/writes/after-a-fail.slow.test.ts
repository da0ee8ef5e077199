import { expect, test } from "vitest";
import { answer } from "../../mcp/support.ts";
import { createSite, nodeProfile, openGate } from "../../support/gate.ts";
import { createRepo } from "../../support/repo.ts";
import { committing } from "./support.ts";

const FAILING = nodeProfile("process.exit(fs.readFileSync('f.txt', 'utf8').includes('B') ? 1 : 0)");
const DESPITE = { despite_failure: true };
const applying = (id, extra = {}) =>
  ["apply_controlled_patch", { patch_task_id: id, confirmation: "APPLY", ...extra }] as const;

async function failed(policy = {}) {
  const gate = await openGate(createRepo(), { validation: FAILING, ...policy });
  const id = await gate.submit();
  expect((await gate.validate(id)).status).toBe("FAIL");
  return { gate, id };
}

test("a FAIL stops APPLY and both COMMITs, and the call that each refusal offers goes through", async () => {
  const { gate, id } = await failed();
  const toBranch = await gate.refusal(...committing(id, { branch: "side" }));
  expect(toBranch.code).toBe("VALIDATION_FAILED");
  expect(toBranch.next.at(-1).arguments).toEqual({ patch_task_id: id, branch: "side", ...DESPITE });
  for (const [name, args] of [applying(id), committing(id)]) {
    const { code, next } = await gate.refusal(name, { ...args, despite_failure: false });
    expect(code).toBe("VALIDATION_FAILED");
    const { warning } = await gate.call(next.at(-1).operation, { ...args, ...next.at(-1).arguments });
    expect(warning).toBe("This proposal's validation is a FAIL.");
  }
  expect(gate.repo.git("show", "HEAD:f.txt")).toBe("a\nB\nc");
});

test("a FAIL counts until another verdict replaces it", async () => {
  const { gate, id } = await failed();
  const under = (policy) => (gate.configure(policy), gate.open());
  const incomplete = { preparation: [], validation: [{ name: "test", argv: ["no-such-program"] }] };
  expect((await under({ validation: incomplete }).validate(id)).status).toBe("INCOMPLETE");
  for (const validation of [incomplete, nodeProfile("")])
    expect((await under({ validation }).refusedApply(id)).code).toBe("VALIDATION_FAILED");
  await under({ validation: nodeProfile("") }).validate(id);
  // The stored FAIL is the verdict again, once its profile is.
  expect((await under({ validation: FAILING }).refusedApply(id)).code).toBe("VALIDATION_FAILED");
  expect((await under({ validation: nodeProfile("") }).apply(id)).warning).toBeUndefined();
});

test("despite_failure does not lift require_pass", async () => {
  const { gate, id } = await failed({ require_pass: true });
  expect((await gate.refusal(...applying(id, DESPITE))).code).toBe("VALIDATION_REQUIRED");
});

test("an approval from before the FAIL does not cover a write despite it", async () => {
  const site = createSite(createRepo(), { validation: FAILING, approval: "human" });
  const gate = site.open();
  const id = await gate.submit();
  answer(site, (await gate.refusal(...applying(id, DESPITE))).details.request_id);
  await gate.validate(id);
  const { request_id } = (await gate.refusal(...applying(id, DESPITE))).details;
  expect((await site.cli(["approve", request_id, "--show"])).stdout).toContain("Its validation FAILED.");
  answer(site, request_id);
  expect((await gate.call(...applying(id, DESPITE))).applied).toBe(true);
});

test("the terminal asks for other words", async () => {
  const { gate, id } = await failed();
  const habit = await gate.cli(["apply", id], { input: "APPLY\n" });
  expect(habit.code).toBe(1);
  expect(habit.stderr).toMatch(/is a FAIL\.\nType APPLY ANYWAY[^]*--despite-failure/);
  expect((await gate.cli(["apply", id], { input: "APPLY ANYWAY\n" })).code).toBe(0);
  expect((await gate.cli(["commit", id, "-m", "x", "--confirm", "COMMIT", "--despite-failure"])).code).toBe(
    0,
  );
});
