import { describe, expect, test } from "vitest";
import { lacksEngine } from "./engine.ts";
import { openContained, profile, useEngine } from "./support.ts";

describe.skipIf(lacksEngine)("evidence in a container", { timeout: 300_000 }, () => {
  useEngine();

  test("the probes reach it, and what they and the project's reports wrote comes back", async () => {
    const check = `mkdir out; printf 'SF:sum.c\\nDA:1,1\\nDA:2,0\\n' >out/lcov.info
      for probe in ~/.probes-*/probe.cjs; do
        [ -s "$probe" ] && [ -n "$NODE_OPTIONS" ] && echo '{"name":"adds","status":"passed"}' >"\${probe%/*}/out/1.results"
      done; true`;
    const gate = openContained(
      { "sum.c": "" },
      { validation: profile([check], [], { reports: ["out/*.info"] }) },
    );
    const id = await gate.propose({ "sum.c": "a();\nb();\n" });
    let result = await gate.validate(id);
    while (result.checks_pending) result = await gate.validate(id);
    expect(result.summary).toBe("PASS · 1 test · 1 of 2 changed lines ran");
  });
});
