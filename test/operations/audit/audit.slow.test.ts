import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { nodeProfile, openGate } from "../../support/gate.ts";
import { createRepo } from "../../support/repo.ts";
import { FOREVER, scripted, withAgent } from "../../agents/supervision/support.ts";
import { TOKEN } from "../../reading/support.ts";

const summary = ({ verdict, findings }) => [verdict, ...findings.map(({ rule }) => rule)];
const LOUD = nodeProfile('process.exit(fs.readFileSync("f.txt", "utf8").includes("B") ? 0 : 1)');
const reporting = (files_changed) =>
  `say(${JSON.stringify(`\`\`\`json\n${JSON.stringify({ files_changed, checks: [] })}\n\`\`\``)});`;

test("only a PASS of this tree under the current profile gives pass", async () => {
  const gate = await openGate(createRepo(), { validation: LOUD });
  const audit = async (task_id) => summary(await gate.call("audit_task", { task_id }));
  const [good, bad] = [await gate.submit(), await gate.propose({ "f.txt": "quiet\n" })];
  expect(await audit(good)).toEqual(["warn", "not_validated"]);
  await Promise.all([gate.validate(good), gate.validate(bad)]);
  const before = gate.repo.fingerprint();
  expect(await audit(good)).toEqual(["pass", "validation_passed"]);
  expect(await audit(bad)).toEqual(["fail", "validation_failed"]);
  expect((await gate.cli(["audit", bad.slice(0, 8)])).code).toBe(1);
  gate.configure({ validation: nodeProfile("0") });
  const { code, stdout } = await gate.cli(["audit", good]);
  expect([code, stdout]).toEqual([3, expect.stringContaining("not_validated")]);
  expect(gate.repo.fingerprint()).toEqual(before);
});

test("a refinement answers for its own files, and the whole diff is still searched", async () => {
  const gate = await withAgent(scripted(`write("g.txt", "g"); ${reporting(["g.txt"])}`));
  const parent = await gate.propose({ "f.txt": "B\n", "yarn.lock": "x\n" });
  const task_id = await gate.refine(parent, "Add g.");
  await gate.result(task_id);
  expect(summary(await gate.call("audit_task", { task_id }))).toEqual([
    "warn",
    "not_validated",
    "lockfile_changed",
    "files_verified",
    "events_missing",
  ]);
});

test("a task without a proposal: running, failed, or an inspection", async () => {
  const gate = await withAgent(
    scripted(`if (prompt.includes("Hang")) { ${FOREVER} } else say("It is fine.");`),
  );
  const [hung, asked] = [await gate.ask("Hang."), await gate.ask("Look.")];
  expect((await gate.refusal("audit_task", { task_id: hung })).code).toBe("INVALID_STATE_TRANSITION");
  await gate.control(hung, "interrupt");
  await Promise.all([gate.result(hung), gate.result(asked)]);
  expect(summary(await gate.call("audit_task", { task_id: hung, export: true })).slice(0, 2)).toEqual([
    "fail",
    "task_failed",
  ]);
  expect(summary(await gate.call("audit_task", { task_id: asked }))).toEqual(["warn", "events_missing"]);
});

test("the pack is redacted, and other people's text stays text", async () => {
  const markup = "``` <img src=x> @someone [a](b) ” `";
  const script = `write("<img>@someone.js", "const token = '${TOKEN}';"); say(${JSON.stringify(`${markup}\n# @someone`)});`;
  const gate = await withAgent(scripted(script + reporting([`<img>\n# @someone \` ${TOKEN}`])));
  const task_id = await gate.generate(`Use ${TOKEN}\n${markup}\n\`\`\`\n<img>\u202e`);
  await gate.result(task_id);
  const { evidence_pack, ...audit } = await gate.call("audit_task", { task_id, export: true });
  expect(summary(audit)).toEqual(expect.arrayContaining(["fail", "file_not_changed", "secret"]));
  expect(evidence_pack.json).toBe(join(gate.stateDir, "evidence", task_id, "evidence.json"));
  const [json, page] = [evidence_pack.json, evidence_pack.markdown].map((file) => readFileSync(file, "utf8"));
  expect(JSON.parse(json)).toMatchObject({ ...audit, proposal: { base_head: gate.repo.head() } });
  expect(json + page).not.toMatch(new RegExp(`${TOKEN}|\u202e`));
  expect(page).toContain(markup);
  const outsideCode = page
    .replace(/^(`{3,})text\n[^]*?\n\1$/gm, "")
    .replace(/(`+)(?!`).*?(?<!`)\1(?!`)/g, "");
  expect(outsideCode).not.toMatch(/<img|@someone|`/);
});

test("many findings are paged, and the page still fits a pull request", async () => {
  const gate = await openGate();
  const paths = Array.from({ length: 600 }, (_, index) => `packages/number-${index}/yarn.lock`);
  const task_id = await gate.propose(Object.fromEntries(paths.map((path) => [path, "x\n"])));
  const found = [];
  for (let offset = 0; offset !== undefined;) {
    const page = await gate.call("audit_task", { task_id, offset, export: true });
    expect(JSON.stringify(page).length).toBeLessThan(24_000);
    expect(readFileSync(page.evidence_pack.markdown, "utf8").length).toBeLessThan(65_536);
    found.push(...page.findings.flatMap(({ path }) => path ?? []));
    offset = page.next_offset;
  }
  expect(new Set(found)).toEqual(new Set(paths));
});
