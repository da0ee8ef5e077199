// Prints the table of docs/reference/containers.md. Usage, as root and with the tests' packages: npm run bench:container
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { IMAGES, startEngine } from "../test/sandbox/container/engine.ts";
import { compare, timed, type Sample } from "./support/measure.ts";
import { diffOf, generateRepository, pathOf } from "./support/repository.ts";
import { connect, createSite, git, type Json } from "./support/site.ts";

const FILES = 1000;
const argv = ["grep", "-c", "value", pathOf(0)];
const root = generateRepository("container", FILES);
const engine = await startEngine();
try {
  const site = createSite(root, {
    container: { image: IMAGES.gnu, engine: "podman" },
    free_commands: true,
    validation: {
      preparation: [{ name: "install", argv: ["sh", "-c", "mkdir deps; seq 100000 >deps/data"] }],
      validation: [{ name: "check", argv }],
      cache: { outputs: ["deps"] },
    },
  });
  const server = await connect({ ...site, env: { ...site.env, PATH: engine.path } });
  const base_head = git(root, ["rev-parse", "HEAD"]);
  let proposals = 0;

  /** Each round has a new proposal, so a file is always sent and no verdict is reused. */
  const onProposal =
    (tool: string, args: object, check: (result: Json, round: number) => void): Sample =>
    async (round) => {
      const diff = diffOf(1, FILES, `v${proposals++}`);
      const { task_id } = await server.call("submit_controlled_patch", {
        workspace_id: "app",
        base_head,
        diff,
      });
      let result: Json;
      const ms = await timed(async () => {
        do result = await server.call(tool, { patch_task_id: task_id, ...args });
        while (!result.ready && tool === "validate_controlled_patch");
      });
      check(result, round);
      return ms;
    };
  const run = [
    "run",
    "--rm",
    "--network=none",
    `--volume=${root}:/work`,
    "--workdir=/work",
    IMAGES.gnu,
    ...argv,
  ];
  const bare: Sample = async () => {
    // The time in which a model would think.
    await sleep(1500);
    return timed(() => assert.equal(execFileSync(join(engine.path, "podman"), run).toString(), "20\n"));
  };

  const command = onProposal("run_command", { workspace_id: "app", argv }, (result) =>
    assert.equal(result.exit_code, 0),
  );
  await compare("A warm command", 15, command, bare, { atMost: 2 });
  const validation = onProposal("validate_controlled_patch", {}, ({ status, preparation_cache }, round) =>
    assert.deepEqual([status, preparation_cache], ["PASS", round === 0 ? "miss" : "hit"]),
  );
  await compare("A repeat validation", 7, validation, bare);
  await server.end();
} finally {
  await engine.stop();
}
