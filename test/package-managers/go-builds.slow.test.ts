import { expect, test } from "vitest";
import { openCommands } from "../commands/support.ts";
import { until } from "../support/gate.ts";
import { lacks } from "../support/programs.ts";
import { createRepo } from "../support/repo.ts";
import { sh } from "../validation/support.ts";

test.skipIf(lacks("go", "version"))(
  "Go builds from the base's cache, and replays none of its test results",
  { timeout: 900_000 },
  async () => {
    const repo = createRepo({
      "go.mod": "module app\n\ngo 1.18\n",
      "f.txt": "good\n",
      // Go's own cache does not know what a child process reads.
      "a_test.go": `package app\nimport ("os/exec"; "testing")
func TestA(t *testing.T) { if exec.Command("grep", "good", "f.txt").Run() != nil { t.Fail() } }\n`,
    });
    const check =
      "go test -x -vet=off ./... > ~/log 2>&1; status=$?; grep -c 'compile .* -p runtime ' ~/log; exit $status";
    const gate = openCommands({ validation: { validation: [sh(check)], evidence_seconds: 0 } }, repo);
    await gate.cli(["validate"]);
    const id = await gate.propose({ "f.txt": "bad\n" });
    await until(async () => (await gate.validate(id)).ready);
    expect(await gate.validate(id)).toMatchObject({ status: "FAIL", steps: [{ output_tail: "0\n" }] });
  },
);
