// The base's caches, wherever steps run. The programs are `sh`'s, so that any image has them.
import { expect } from "vitest";
import { unfinishedRuns } from "../../src/base/db/runs.ts";
import { openCommands } from "../commands/support.ts";
import { until } from "../support/gate.ts";
import { createRepo } from "../support/repo.ts";
import { sh } from "./support.ts";

const isSettled = (gate) => unfinishedRuns(gate.db).length === 0;
const LIB = "~/go/pkg/mod/lib";

export async function CACHE_SCENE(policy) {
  const validation = {
    preparation: [
      sh(`[ -e ${LIB}/code ] || { echo downloading; mkdir -p ${LIB}; echo sound > ${LIB}/code; }`, "fetch"),
    ],
    validation: [sh(`grep -q sound ${LIB}/code && sh main.sh`)],
  };
  const gate = openCommands({ ...policy, validation }, createRepo({ "main.sh": "true\n" }));
  async function verdict(main, extra?) {
    const id = await gate.propose({ "main.sh": `${main}\n` });
    const { status, steps } = await gate.validate(id, extra);
    await until(async () => isSettled(gate));
    return `${status} ${steps[0].output_tail}`.trim();
  }
  const poison = `cp -p ${LIB}/code ~/old; echo wrong > ${LIB}/code; touch -r ~/old ${LIB}/code`;

  // Nobody asks for a run on HEAD.
  expect(await verdict(poison)).toBe("PASS downloading");
  expect(await verdict(": 1")).toBe("PASS");
  expect(await verdict(`${poison}; : 2`)).toBe("PASS");
  expect(await verdict(": 3")).toBe("PASS");
  const command = await gate.run({ argv: ["sh", "-c", `cat ${LIB}/code; ${poison}`] });
  expect(command.output).toBe("sound\n");
  expect((await gate.result(command.task_id, { view: "log" })).output).not.toMatch(/^downloading/m);
  expect(await verdict(": 4")).toBe("PASS");
  expect(await verdict(": 5", { rerun: true })).toBe("PASS downloading");
}
