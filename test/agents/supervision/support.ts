import { fileURLToPath } from "node:url";
import { isAlive } from "../../../src/base/process/identity.ts";
import { runs } from "../../../src/base/db/runs.ts";
import { program } from "../executors/turn.ts";
import { createSite, until } from "../../support/gate.ts";
import { createRepo } from "../../support/repo.ts";

/** A `command` executor whose script sees its `prompt`, and can `write(path, text)` and `say(text)`. */
export function scripted(source) {
  const prelude = `const prompt = fs.readFileSync(0, "utf8"), write = fs.writeFileSync, say = console.log;`;
  return { type: "command", argv: program(`${prelude}\n${source}`) };
}

export const FOREVER = "setInterval(() => {}, 1000);";

/** An executor that plays a recording of a real agent. */
export function recorded(type, name) {
  const here = (path) => fileURLToPath(new URL(path, import.meta.url));
  const argv = [
    process.execPath,
    here("../executors/replay.mjs"),
    here(`../../fixtures/transcripts/${type}-${name}.jsonl`),
  ];
  return { type, argv };
}

/** A gate whose executor `agent` is the one given. It is a server process only on request. */
export async function withAgent(
  agent,
  { repo = createRepo(), policy = {}, config = {}, asServer }: any = {},
) {
  const site = createSite(repo, policy, { ...config, executors: { agent, ...config.executors } });
  return asServer ? connectAgent(site) : withAgentCalls(site.open());
}

export async function connectAgent(site) {
  return withAgentCalls(await site.connect());
}

/** Adds shorthands that use the executor `agent`. */
export function withAgentCalls(gate) {
  const start = async (tool, args) => (await gate.call(tool, { executor: "agent", ...args })).task_id;
  return {
    ...gate,
    generate: (change_request = "Make b loud.", extra = {}) =>
      start("generate_controlled_patch", { workspace_id: "app", change_request, ...extra }),
    refine: (patch_task_id, change_request, extra = {}) =>
      start("refine_controlled_patch", { patch_task_id, change_request, ...extra }),
    ask: (instruction, extra = {}) => start("run_task", { workspace_id: "app", instruction, ...extra }),
    control: (task_id, action, instruction?) => gate.call("control_task", { task_id, action, instruction }),
    /** Waits until the task's log has the text. */
    logged: (task_id, text) =>
      until(async () =>
        (await gate.call("task_result", { task_id, view: "log", wait_seconds: 0 })).output.includes(text),
      ),
    /** Waits until no runner but the resident one, and no program that one started, is alive. */
    settled: () =>
      until(() =>
        runs
          .all(gate.db, "")
          .every(
            ({ kind, runner, children }) =>
              !children.some(isAlive) && (kind === "command" || !isAlive(runner)),
          ),
      ),
  };
}
