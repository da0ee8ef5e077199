import { expect, test } from "vitest";
import { checkoutMention } from "../../src/validation/own-tree.ts";
import { profileSchema } from "../../src/base/schemas/profile.ts";
import { sandboxTest } from "../base/process/support.ts";
import { openGate } from "../support/gate.ts";
import { createRepo, scratch, writeFiles } from "../support/repo.ts";
import { worktreesOf } from "../worktree/support.ts";
import { project, sh } from "./support.ts";

test("without the sandbox, a step that enters the checkout earns no PASS", async () => {
  const repo = createRepo();
  const validation = { validation: [sh(`cd ${repo.root} && grep b f.txt`)] };
  const gate = await openGate(repo, { sandbox: "off", validation });
  expect(await gate.validate(await gate.submit())).toMatchObject({
    status: "INCOMPLETE",
    reason: "preflight_failed",
    detail: expect.stringContaining(`names ${repo.root} in your checkout`),
    steps: [],
  });
});

sandboxTest("in the sandbox such a step runs, on the proposal, and the report says so", async () => {
  const repo = createRepo();
  const gate = await openGate(repo, { validation: { validation: [sh(`cd ${repo.root} && grep b f.txt`)] } });
  expect(await gate.validate(await gate.submit())).toMatchObject({
    status: "FAIL",
    detail: expect.stringContaining(`names ${repo.root} in your checkout`),
  });
});

test.each([
  ["/my (1)/app", true],
  ["/my (1)/app/.venv/bin/python", true],
  ["--prefix=/my (1)/app/", true],
  ["cd '/my (1)/app'; make", true],
  ["PYTHONPATH=lib:/my (1)/app/src pytest", true],
  ["/my (1)/app/data/big.csv", false],
  ["/my (1)/app-tools/check", false],
  ["/my (1)/app.log", false],
  ["./fixtures/my (1)/app", false],
  ["http://localhost/my (1)/app", false],
])("the argument %s names the checkout: %s", (word, refused) => {
  const profile = profileSchema.parse({ validation: [{ name: "check", argv: ["tool", word] }] });
  const settings = { sandbox_allow: { read: ["/my (1)/app/data", "/my (1)"] } };
  expect(checkoutMention(profile, "/my (1)/app", settings) !== undefined).toBe(refused);
});

/** A folder outside the repository that leads into it, as `npm link` and `pip install -e` make. */
function linkedInstall(repo) {
  const installed = scratch();
  writeFiles(installed, { app: { symlink: repo.root } });
  return { app: `${installed}/app`, sandbox_allow: { read: [installed] } };
}

sandboxTest("an install that leads to the checkout finds the proposal there", async () => {
  const { repo, run } = await project({ "src/lib.txt": "good\n", "top.txt": "good\n" });
  const { app, sandbox_allow } = linkedInstall(repo);
  const validation = { validation: [sh(`grep good ${app}/src/lib.txt && grep good ${app}/top.txt`)] };
  const before = repo.fingerprint();
  const { propose } = await worktreesOf(repo);
  const verdict = async (files) =>
    (await run(validation, { commit: await propose(files), sandbox: { sandbox_allow } })).status;
  expect(await verdict({ "src/lib.txt": "still good\n", "new.txt": "new\n" })).toBe("PASS");
  expect(await verdict({ "src/lib.txt": "broken\n" })).toBe("FAIL");
  expect(await verdict({ "top.txt": "broken\n" })).toBe("FAIL");
  expect(repo.fingerprint()).toEqual(before);
});
