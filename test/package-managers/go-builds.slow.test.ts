import { expect, test } from "vitest";
import { openCommands } from "../commands/support.ts";
import { ownersProxy } from "../sandbox/network/registry.ts";
import { until } from "../support/gate.ts";
import { lacks } from "../support/programs.ts";
import { createRepo } from "../support/repo.ts";
import { setEnv, sh } from "../validation/support.ts";
import { GO_MIRROR, goModule } from "./packages.ts";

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

test.skipIf(lacks("go", "version"))("`go mod download` runs again only when a manifest changes", async () => {
  const owner = await ownersProxy({ ...goModule("v1.0.0"), ...goModule("v1.1.0") });
  setEnv({ ...GO_MIRROR, HTTP_PROXY: owner.url });
  const manifest = (version) => `module app\n\ngo 1.18\n\nrequire go.test/double ${version}\n`;
  const validation = {
    preparation: [{ name: "download", argv: ["go", "mod", "download"] }],
    validation: [sh("ls ~/go/pkg/mod/go.test")],
    evidence_seconds: 0,
  };
  const gate = openCommands(
    { validation },
    createRepo({ "go.mod": manifest("v1.0.0"), ".gitignore": "go.sum\n" }),
  );
  await gate.cli(["validate"]);
  const steps = async (files) =>
    (await gate.validate(await gate.propose(files))).steps.map(({ name, output_tail }) =>
      name === "download" ? name : output_tail,
    );
  expect(await steps({ "a.go": "package app\n" })).toEqual(["double@v1.0.0\n"]);
  expect(await steps({ "go.mod": manifest("v1.1.0") })).toEqual([
    "download",
    "double@v1.0.0\ndouble@v1.1.0\n",
  ]);
});
