import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { compare, median, printRow, timed, type Sample } from "../support/measure.ts";
import { commitFolder, LARGE, repository } from "../support/repository.ts";
import { connect, createSite, git, scratch, type Server } from "../support/site.ts";

/** Only the first round, which makes the worktree, may need more than one call. */
async function run(server: Server, round: number, args: object): Promise<void> {
  let result = await server.call("run_command", { workspace_id: "app", ...args });
  while (round === 0 && !result.ready) result = await server.call("task_result", { task_id: result.task_id });
  if (round > 0) assert.deepEqual([result.exit_code, result.sandboxed], [0, true], JSON.stringify(result));
}

export async function command(rounds = 21): Promise<void> {
  const root = await repository(LARGE);
  const server = await connect(createSite(root, {}));
  const ours: Sample = (round) => timed(() => run(server, round, { argv: ["true"] }));
  const status: Sample = () => timed(() => git(root, ["status"]));
  await compare("A trivial command, 50,000 files", rounds, ours, status, { atMost: 3 });
  await server.end();
}

export async function smallCommand(rounds = 101): Promise<void> {
  const server = await connect(createSite(await repository(100), {}));
  const times: number[] = [];
  for (let round = 0; round <= rounds; round++)
    times.push(await timed(() => run(server, round, { argv: ["true"] })));
  const ms = median(times.slice(1));
  printRow(["A trivial command, 100 files", `${ms.toFixed(0)} ms`, "", "", "at most 60 ms"], ms <= 60);
  await server.end();
}

/** Its package has its tests. This one takes about 0.4 s, and needs none of its development dependencies. */
const FASTIFY = { name: "fastify@5.6.1", source: "lib/route.js", test: "test/schema-serialization.test.js" };
const INSTALL_FLAGS = ["--ignore-scripts", "--prefer-offline", "--no-audit", "--no-fund"];

function unpackFastify(): string {
  const tarball = execFileSync("npm", ["pack", "--silent", FASTIFY.name], { cwd: scratch, encoding: "utf8" });
  execFileSync("tar", ["xzf", tarball.trim()], { cwd: scratch });
  const cwd = join(scratch, "package");
  writeFileSync(join(cwd, ".gitignore"), "node_modules\n");
  execFileSync("npm", ["pkg", "delete", "devDependencies"], { cwd });
  execFileSync("npm", ["install", ...INSTALL_FLAGS], { cwd, stdio: "pipe" });
  commitFolder(cwd);
  return cwd;
}

export async function editAndTest(rounds = 21): Promise<void> {
  const root = unpackFastify();
  const validation = {
    preparation: [{ name: "install", argv: ["npm", "ci", ...INSTALL_FLAGS] }],
    validation: [{ name: "test", argv: ["node", FASTIFY.test] }],
  };
  const server = await connect(createSite(root, { validation }));
  const [base_head, file] = [git(root, ["rev-parse", "HEAD"]), join(root, FASTIFY.source)];
  const old_text = "'use strict'\n";
  const newText = (round: number): string => `${old_text}// ${round}\n`;
  const ours: Sample = (round) =>
    timed(async () => {
      const edits = [{ path: FASTIFY.source, old_text, new_text: newText(round) }];
      const { task_id } = await server.call("submit_controlled_patch", {
        workspace_id: "app",
        base_head,
        edits,
      });
      await run(server, round, { patch_task_id: task_id, argv: ["node", FASTIFY.test] });
    });
  const byHand: Sample = async (round) => {
    const ms = await timed(() => {
      writeFileSync(file, readFileSync(file, "utf8").replace(old_text, newText(round)));
      execFileSync("node", [FASTIFY.test], { cwd: root, stdio: "pipe" });
    });
    git(root, ["restore", FASTIFY.source]);
    return ms;
  };
  await compare("An edit and one test file of Fastify, in two calls", rounds, ours, byHand, { atMost: 1.3 });
  await server.end();
}
