import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { sandboxTest } from "../../base/process/support.ts";
import { nodeProfile, PROGRAM } from "../../support/gate.ts";
import { createRepo, writeFiles } from "../../support/repo.ts";
import { scripted, withAgent } from "./support.ts";

const TRY = `const attempt = (work) => { try { return String(work() ?? "done"); } catch { return "refused"; } };`;

sandboxTest(
  "an agent without a sandbox gets ours: its login, but not the checkout or other credentials",
  async () => {
    const home = process.env.HOME!;
    writeFiles(home, { ".ssh/id_test": "planted", ".claude/.credentials.json": "old" });
    const repo = createRepo();
    const login = join(home, ".claude/.credentials.json");
    const agent = scripted(`${TRY} say(
    attempt(() => write("${repo.path("f.txt")}", "x")),
    attempt(() => fs.readFileSync("${home}/.ssh/id_test")),
    attempt(() => fs.readFileSync("${login}")),
    attempt(() => { write("${login}.new", "renewed"); fs.renameSync("${login}.new", "${login}"); }));`);
    const gate = await withAgent({ ...agent, state_paths: ["~/.claude"] }, { repo });

    expect(await gate.result(await gate.ask("Try."))).toMatchObject({
      review_output: "refused refused old done",
      confined: true,
    });
    expect(readFileSync(login, "utf8")).toBe("renewed");
  },
);

test("what changes in the checkout during an unconfined run is reported, and left as it is", async () => {
  const repo = createRepo({ "clean.txt": "1\n", "dirty.txt": "1\n", "mine.txt": "1\n" });
  repo.write({ "dirty.txt": "2\n", "mine.txt": "2\n" });
  const agent = scripted(`write("clean.txt", "x\\n");
    for (const name of ["clean.txt", "dirty.txt", "stray.txt"]) write("${repo.root}/" + name, "agent\\n");`);
  const gate = await withAgent(agent, { repo, policy: { sandbox: "off" } });

  expect(await gate.result(await gate.generate())).toMatchObject({
    state: "completed",
    confined: false,
    checkout_changed: ["clean.txt", "dirty.txt", "stray.txt"],
  });
  expect(repo.read("dirty.txt")).toBe("agent\n");
});

test("an agent cannot call back into Patchgate", async () => {
  const agent = scripted(
    `say(require("node:child_process").spawnSync(process.execPath, ["${PROGRAM}", "list", "--json"]).stdout + "")`,
  );
  const gate = await withAgent(agent, { policy: { sandbox: "off" } });
  expect(JSON.parse((await gate.result(await gate.ask("Try."))).review_output).error.code).toBe(
    "UNSUPPORTED_ACTION",
  );
});

test("an agent starts from the cached preparation, which stays out of its proposal", async () => {
  const install = `const fs = require("fs"); fs.mkdirSync("deps"); fs.writeFileSync("deps/lib", "installed")`;
  const validation = {
    ...nodeProfile(""),
    preparation: nodeProfile(install).validation,
    cache: { outputs: ["deps"], key_files: ["lock"] },
  };
  const gate = await withAgent(scripted(`write("f.txt", fs.readFileSync("deps/lib"))`), {
    policy: { validation },
  });
  await gate.validate(await gate.submit());

  expect(await gate.result(await gate.generate())).toMatchObject({
    files: [{ path: "f.txt" }],
    output: expect.stringContaining("+installed"),
  });
});
