import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { compare, printRow, timed, type Sample } from "../support/measure.ts";
import { diffOf, LARGE, repository, SMALL } from "../support/repository.ts";
import { connect, createSite, PROGRAM, submitter, type Server } from "../support/site.ts";

export async function scale(rounds = 41): Promise<void> {
  const [small, large] = [await repository(SMALL), await repository(LARGE)];
  const full = createSite(small);
  const fillers = await Promise.all([connect(full), connect(full), connect(full)]);
  let stored = 0;
  await Promise.all(
    fillers.map(async (server) => {
      const submit = submitter(server, small);
      while (stored < 10_000) await submit(diffOf(1, SMALL, `stored${stored++}`));
      await server.end();
    }),
  );
  execFileSync("sync");

  const servers = await Promise.all(
    [createSite(small), createSite(large), createSite(small), full].map((site) => connect(site)),
  );
  const sample = (index: number, root: string, list: boolean): Sample => {
    const server = servers[index] as Server;
    const submit = submitter(server, root);
    return (round) =>
      timed(async () => {
        await submit(diffOf(1, SMALL, `v${round}`));
        if (list) await server.call("list_tasks", {});
      });
  };
  await compare(
    "Submit, 50,000 files against 5,000",
    rounds,
    sample(1, large, false),
    sample(0, small, false),
    {
      atMost: 1.3,
    },
  );
  await compare(
    "Submit and list, 10,000 stored proposals against none",
    rounds,
    sample(3, small, true),
    sample(2, small, true),
    { atMost: 1.3 },
  );
  await Promise.all(servers.map((server) => server.end()));
  rmSync(full.stateDir, { recursive: true });
}

export async function start(rounds = 21): Promise<void> {
  const site = createSite(await repository(SMALL));
  const sample =
    (...args: string[]): Sample =>
    async () => {
      let server: Server | undefined;
      const ms = await timed(async () => (server = await connect(site, args)).client.listTools());
      await server?.end();
      return ms;
    };
  const oneTool = join(import.meta.dirname, "../support/one-tool-server.mjs");
  await compare("Start to first `tools/list`", rounds, sample(PROGRAM, "serve"), sample(oneTool), {
    atMost: 1.2,
  });
}

/** The resident memory of a process and its children. They all map the same Node, which counts once. */
function megabytesOf(pid: number): number {
  const children = readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").split(" ").filter(Boolean);
  assert.ok(children.length > 0, "The server has no resident runner.");
  const statuses = [pid, ...children].map((each) => readFileSync(`/proc/${each}/status`, "utf8"));
  const kilobytes = (field: string): number[] =>
    statuses.map((status) => Number(new RegExp(`${field}:\\s*(\\d+)`).exec(status)?.[1]));
  const total = kilobytes("RssAnon").reduce((sum, own) => sum + own, Math.max(...kilobytes("RssFile")));
  return Math.round(total * 1024e-6);
}

const IDLE_MS = 5000;

/** A round is five calls. Each reading follows a command, so that the server has its resident runner. */
export async function memory(rounds = 100): Promise<void> {
  const root = await repository(SMALL);
  const server = await connect(createSite(root, {}));
  const submit = submitter(server, root);
  const megabytes: number[] = [];
  for (let round = 1; round <= rounds * 4; round++) {
    const patch_task_id = await submit(diffOf(3, SMALL, `v${round}`));
    await server.call("task_result", { task_id: patch_task_id });
    await server.call("apply_controlled_patch", { patch_task_id, confirmation: "APPLY" });
    await server.call("revert_controlled_patch", { patch_task_id, confirmation: "REVERT" });
    await server.call("list_tasks", {});
    if (round % rounds !== 0) continue;
    await server.call("run_command", { workspace_id: "app", argv: ["true"] });
    await sleep(IDLE_MS);
    megabytes.push(megabytesOf(server.pid));
  }
  await server.end();
  const [, half = 0, , last = 0] = megabytes;
  const work = `Idle memory of the server and its runners, every ${rounds * 5} calls`;
  printRow(
    [work, `${megabytes.join(", ")} MB`, "", "", "under 200 MB, and flat"],
    last < 200 && last <= half * 1.1,
  );
}
