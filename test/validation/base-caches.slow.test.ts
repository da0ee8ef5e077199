import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { openCommands } from "../commands/support.ts";
import { createRepo, writeFiles } from "../support/repo.ts";
import { CACHE_SCENE } from "./cache-scene.ts";
import { plantHome, sh } from "./support.ts";

describe.skipIf(process.platform === "win32")("the base's caches", () => {
  test("only HEAD fills them, and no proposal can poison them", () => CACHE_SCENE({}));

  const profile = (check) => ({ validation: [sh(check)], evidence_seconds: 0 });
  const output = async (gate, text) =>
    (await gate.validate(await gate.propose({ "f.txt": text }))).steps.at(-1).output_tail;

  test("what another branch's HEAD has left, and what Maven has installed, reach no verdict", async () => {
    const check = `mkdir -p ~/.m2/repository/lib ~/.m2/repository/own/1; cd ~/.m2/repository; find . -type f | sort
      touch lib/lib.jar lib/gone.lastUpdated own/1/own.jar; echo '<versions>' > own/maven-metadata-local.xml`;
    const repo = createRepo({ "f.txt": "a\n" });
    const gate = openCommands({ validation: profile(check) }, repo);
    repo.git("checkout", "-qb", "stranger");
    repo.commit({ "g.txt": "" });
    await gate.cli(["validate"]);
    expect(await output(gate, "there\n")).toBe("./lib/lib.jar\n");
    repo.git("checkout", "-q", "-");
    expect(await output(gate, "here\n")).toBe("");
  });

  test("a command starts from a private copy of the cached preparation, and runs the steps after it", async () => {
    const validation = {
      preparation: [
        sh("mkdir deps; date +%s$$ > deps/id; echo installing"),
        { name: "make", argv: ["make"] },
      ],
      validation: [sh("cat deps/id")],
      cache: { outputs: ["deps"] },
      evidence_seconds: 0,
    };
    const repo = createRepo({ "f.txt": "a\n", Makefile: "all:\n\t@echo building\n" });
    const gate = openCommands({ validation }, repo);
    await output(gate, "1\n");
    const id = await output(gate, "2\n");
    const command = await gate.run({ argv: ["sh", "-c", "cat deps/id; echo wrong > deps/id"] });
    const log = (await gate.result(command.task_id, { view: "log" })).output;
    expect([command.output, log.match(/^(installing|building)$/gm)]).toEqual([id, ["building"]]);
    expect(await output(gate, "3\n")).toBe(id);
  });

  test("a command's home lasts, until the owner changes a package manager's settings", async () => {
    const home = plantHome({ ".npmrc": "fund=false\n" });
    const gate = openCommands({ validation: profile("true") });
    const read = async () =>
      (await gate.run({ argv: ["sh", "-c", "echo x >> ~/.npmrc; cat ~/.npmrc"] })).output;
    expect([await read(), await read()]).toEqual(["fund=false\nx\n", "fund=false\nx\nx\n"]);
    writeFiles(home, { ".npmrc": "fund=true\n" });
    expect(await read()).toBe("fund=true\nx\n");
  });

  test("a folder that the owner has opened to the sandbox is neither saved nor cleaned", async () => {
    const installed = ".m2/repository/own/maven-metadata-local.xml";
    const home = plantHome({ [installed]: "<versions>" });
    const validation = profile("mkdir -p ~/.cache/go-build; touch ~/.cache/go-build/a");
    const gate = openCommands({ validation, sandbox_allow: { write: [join(home, ".m2")] } });
    expect((await gate.cli(["validate"])).stdout).toContain("PASS");
    expect(existsSync(join(home, installed)) && readFileSync(join(home, installed), "utf8")).toBe(
      "<versions>",
    );
  });
});
