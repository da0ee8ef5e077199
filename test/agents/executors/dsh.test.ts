import { existsSync } from "node:fs";
import { expect, test, vi } from "vitest";
import recorded from "../../fixtures/transcripts/dsh.json" with { type: "json" };
import { writeFiles } from "../../support/repo.ts";
import { program, startTurn } from "./turn.ts";

const play = ({ stdout, stderr, exit }) =>
  `process.stdout.write(${JSON.stringify(stdout)}); process.stderr.write(${JSON.stringify(stderr)}); process.exit(${exit});`;

test.each([
  ["work", { record: { answer: "Done.", observed: false } }],
  ["bad-key", { error: { code: "EXECUTOR_UNAVAILABLE", hint: "Set DEEPSEEK_API_KEY." } }],
  ["no-key", { error: { code: "EXECUTOR_UNAVAILABLE", details: { reason: "not_logged_in" } } }],
  ["model-error", { error: { code: "EXECUTOR_FAILED", message: expect.stringContaining("Too long.") } }],
])("the recording of dsh: %s", async (name, expected) => {
  const outcome = await startTurn("dsh", { argv: program(play(recorded.runs[name])) }).outcome;
  expect(outcome).toMatchObject(expected);
  expect(outcome.record.thread_id).toBeUndefined();
});

test("an interrupt is an interrupt, although dsh exits 0 on SIGTERM", async () => {
  const argv = program(`process.on("SIGTERM", () => { ${play(recorded.runs.sigterm)} });
    fs.writeFileSync("ready", ""); setInterval(() => {}, 1000);`);
  const turn = startTurn("dsh", { argv });
  await vi.waitUntil(() => existsSync(turn.repo.path("ready")), 60_000);
  turn.interrupt();
  expect((await turn.outcome).error?.code).toBe("TASK_INTERRUPTED");
  expect(await turn.children[0].exit).toEqual({ kind: "exit", code: 0 });
});

test("dsh gets the user's login, but neither their settings nor the repository's .env", async () => {
  writeFiles(process.env.HOME, {
    ".dsh/settings.yaml": "permission: {}\n",
    ".dsh/.credentials.yaml": "K: v\n",
  });
  const argv = program(`console.log(JSON.stringify({
    args: process.argv.slice(2), mode: process.env.DSH_PERMISSION_MODE,
    home: fs.readdirSync(process.env.DSH_HOME), dotenv: fs.existsSync(".env") }));`);
  const files = { ".env": "DSH_X=1\n" };
  const turn = startTurn("dsh", { argv }, { files, access: "read", prompt: "-x Do the work." });
  expect(JSON.parse((await turn.outcome).record.answer)).toEqual({
    args: recorded.args,
    mode: "read-only",
    home: [".credentials.yaml"],
    dotenv: false,
  });
  expect(turn.repo.git("status", "--short")).toBe("");
});
