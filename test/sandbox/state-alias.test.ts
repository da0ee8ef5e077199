import { expect } from "vitest";
import { sandboxTest } from "../base/process/support.ts";
import { scripted, withAgent } from "../agents/supervision/support.ts";
import { createRepo } from "../support/repo.ts";

const sh = (name, script) => ({ name, argv: ["sh", "-c", script] });

sandboxTest(
  "steps see no hidden folder above the worktree, and an agent gets outputs with the real path",
  async () => {
    const validation = {
      preparation: [sh("install", `mkdir deps; pwd > deps/root; ln -s "$PWD/f.txt" deps/link`)],
      validation: [
        sh("test", `! pwd | grep -F /. && [ "$(cat deps/root)" = "$(git rev-parse --show-toplevel)" ]`),
      ],
      cache: { outputs: ["deps"] },
    };
    const agent = scripted(`
    const isHere = fs.readFileSync("deps/root", "utf8").trim() === process.cwd();
    write("seen.txt", isHere + " " + fs.readFileSync("deps/link", "utf8"));`);
    const repo = createRepo({ "f.txt": "a\nb\nc\n", "seen.txt": "", ".gitignore": "deps\n" });
    const gate = await withAgent(agent, { repo, policy: { validation } });
    expect(await gate.validate(await gate.propose({ "a.md": "a\n" }))).toMatchObject({
      status: "PASS",
      preparation_cache: "miss",
    });

    const id = await gate.generate();
    expect((await gate.result(id)).output).toContain("+true a\n");
    expect(await gate.validate(id)).toMatchObject({ status: "PASS", preparation_cache: "hit" });
  },
);
