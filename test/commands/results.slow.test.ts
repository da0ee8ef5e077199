// A command's result must not mislead, and its advice must work.
import { PNG } from "pngjs";
import { expect, test } from "vitest";
import { nodeProfile } from "../support/gate.ts";
import { lacks } from "../support/programs.ts";
import { createRepo } from "../support/repo.ts";
import { openCommands, sh } from "./support.ts";

const OFF = { sandbox: "off" };
const prepared = (script) => ({
  ...OFF,
  validation: { ...nodeProfile(""), preparation: [{ name: "install", argv: sh(script) }] },
});

test.skipIf(lacks("python3", "--version"))(
  "a file that is reset within the second looks changed",
  async () => {
    const gate = openCommands(OFF, createRepo({ "calc.py": "N = 1\n", ".gitignore": "__pycache__\n" }));
    const show = "python3 -c 'import calc; print(calc.N)'";
    // The future is where the reset's own time cannot be later by chance.
    const edit = `echo 'N = 9' > calc.py; touch -t 204001010000 calc.py; ${show}`;
    expect((await gate.run({ argv: sh(edit) })).output).toBe("9\n");
    const later =
      "python3 -c 'import os, time; print(os.path.getmtime(\"calc.py\") > time.mktime((2040, 1, 1, 0, 0, 0, 0, 0, -1)))'";
    const result = await gate.run({ argv: sh(`${show}; ${later}; git status --short`) });
    expect([result.output, result.changed]).toEqual(["1\nTrue\n", undefined]);
  },
);

test("failures behind a pipe are named, and shell operators in argv lead to a shell", async () => {
  const suite = 'require("node:test")("adds", () => require("assert").equal(1, 2));';
  const gate = openCommands(OFF, createRepo({ "a.test.js": suite }));
  expect(await gate.run({ argv: sh("node --test 2>&1 | tail -n 60") })).toMatchObject({
    exit_code: 0,
    failures: [{ name: "adds" }],
    notes: [expect.stringContaining("reports failures")],
  });
  const refusal = await gate.refused({ argv: ["echo", "a b", "&&", "exit", "5"] });
  expect(await gate.follow(refusal, "run_command")).toMatchObject({ exit_code: 5, output: "a b\n" });
  expect((await gate.run({ argv: ["find", "a.test.js", "-exec", "echo", "{}", ";"] })).output).toBe(
    "a.test.js\n",
  );
});

test("changed files are named, and one more call proposes them unless the change has moved on", async () => {
  const gate = openCommands(OFF);
  const edit = { argv: sh("echo new > new.txt; echo d >> f.txt") };
  expect((await gate.refused({ ...edit, title: "Add\nd" })).message).toContain("line break");
  const result = await gate.run({ ...edit, title: "Add d" });
  expect(result.changed).toEqual(["f.txt", "new.txt"]);
  const { task_id } = await gate.follow(result, "control_task");
  expect(await gate.result(task_id)).toMatchObject({ title: "Add d", output: expect.stringContaining("+d") });

  const overtaken = await gate.run({ ...edit, patch_task_id: task_id });
  await gate.propose({ "other.txt": "o\n" }, { parent_task_id: task_id });
  await expect(gate.follow(overtaken, "control_task")).rejects.toThrow("revised");
});

test("the terminal does not claim a proposal when every change was left out", async () => {
  const gate = openCommands(OFF);
  const { task_id } = await gate.run({ argv: ["ln", "-s", "f.txt", "link"] });
  expect(await gate.cli(["propose", task_id])).toMatchObject({
    stdout: "",
    stderr: expect.stringMatching(/left out: link.*nothing that can be proposed/s),
  });
});

test("the owner's edits that a command does not see are named, in a submodule too", async () => {
  const repo = createRepo();
  repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", createRepo().root, "lib");
  repo.commit();
  const gate = openCommands(OFF, repo);
  const argv = ["cat", "f.txt"];
  expect((await gate.run({ argv })).notes).toBeUndefined();
  repo.write({ "f.txt": "mine\n", "lib/f.txt": "mine\n" });
  const before = repo.fingerprint();
  expect((await gate.run({ argv })).notes).toEqual([
    expect.stringMatching(/edits to f\.txt\. At work_tree/),
    expect.stringContaining("submodule lib"),
  ]);
  const { output, notes } = await gate.run({ argv, at: "work_tree" });
  expect([output, notes.join()]).toEqual(["mine\n", expect.stringContaining("submodule lib")]);
  expect(repo.fingerprint()).toEqual(before);
});

test("an applied revision is not taken for the owner's edits, until they touch it up", async () => {
  const gate = openCommands(OFF);
  const made = await gate.run({ argv: sh("echo d >> f.txt") });
  await gate.follow(made, "control_task");
  await gate.call("apply_controlled_patch", { patch_task_id: made.task_id, confirmation: "APPLY" });
  expect((await gate.follow(made, "control_task")).proposal_state).toBe("applied");

  const patch_task_id = await gate.propose({ "new.txt": "n\n" }, { parent_task_id: made.task_id });
  expect((await gate.run({ argv: ["true"], patch_task_id })).notes).toBeUndefined();
  gate.repo.write({ "f.txt": "mine\n" });
  for (const id of [made.task_id, patch_task_id])
    expect((await gate.run({ argv: ["true"], patch_task_id: id })).notes).toEqual([
      expect.stringContaining("edits to f.txt"),
    ]);
});

test("the project's own tools come first, in a login shell too, and an edit to them is not proposed in silence", async () => {
  const gate = openCommands(
    prepared("mkdir -p .venv/bin; echo 'echo own' > .venv/bin/python3; chmod +x .venv/bin/*"),
  );
  for (const argv of [["python3"], sh("python3"), ["bash", "-lc", "python3"]])
    expect((await gate.run({ argv })).output).toMatch(/own\n$/);
  const result = await gate.run({ argv: sh("echo 'echo edited' > .venv/bin/python3"), propose: true });
  expect(result.left_out).toEqual([{ path: ".venv/bin/python3", rule: "made_by_preparation" }]);
});

test("what was built from one change reaches neither HEAD nor another", async () => {
  const gate = openCommands(
    prepared("mkdir -p dist; cp f.txt dist"),
    createRepo({ "f.txt": "head\n", ".gitignore": "dist\n" }),
  );
  const built = async (patch_task_id?) =>
    (await gate.run({ argv: ["cat", "dist/f.txt"], patch_task_id })).output;
  const id = await gate.propose({ "f.txt": "proposal\n" });
  expect([await built(id), await built(), await built(id)]).toEqual(["proposal\n", "head\n", "proposal\n"]);
});

test("a command that proposes gives the same short result, with a wait or without", async () => {
  const gate = openCommands(OFF);
  const request = { argv: sh("seq 9000 > package.lock; echo done"), propose: true };
  const direct = await gate.run(request);
  const waited = await gate.result((await gate.run({ ...request, wait_seconds: 0 })).task_id);
  expect(Object.keys(waited).sort()).toEqual(Object.keys(direct).sort());
  expect(waited).toMatchObject({ output: "done\n", proposal: { files: direct.proposal.files } });
});

test("a large screenshot is scaled to fit a host's limit", async () => {
  const picture = new PNG({ width: 900, height: 600 });
  let seed = 1;
  picture.data.forEach(
    (_, index) => (picture.data[index] = index % 4 === 3 ? 255 : (seed = (seed * 48_271) % 2_147_483_647)),
  );
  const gate = openCommands(OFF, createRepo({ "shot.png": PNG.sync.write(picture) }));
  const result = await gate.client.callTool({
    name: "read_files",
    arguments: { workspace_id: "app", paths: ["shot.png"] },
  });
  expect(JSON.parse(result.content[0].text).files[0].size).toBeGreaterThan(1_000_000);
  expect(JSON.stringify(result).length).toBeLessThan(1_000_000);
  expect(Buffer.from(result.content[1].data, "base64").toString("hex", 0, 3)).toBe("ffd8ff");
});
