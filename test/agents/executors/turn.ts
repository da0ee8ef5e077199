import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { configuredExecutors, executorsSchema } from "../../../src/workspaces/executor-settings.ts";
import { agentEnvironment } from "../../../src/agents/executors/environment.ts";
import { runAgent } from "../../../src/agents/executors/run.ts";
import { startChild } from "../../../src/base/process/child.ts";
import { createRepo, scratch } from "../../support/repo.ts";

function executorOf(name, entry) {
  const executors = executorsSchema.parse({ [name]: entry });
  return configuredExecutors({ executors }).find((executor) => executor.name === name)!;
}

/** Starts one turn of an agent in a new repository, without the workflow around it. */
export function startTurn(name, entry, { files, launch = startChild, ...assignment }: any = {}) {
  const repo = createRepo(files);
  const stop = new AbortController();
  const steering: string[] = [];
  const lines: string[] = [];
  const children: any[] = [];
  const executor = executorOf(name, entry);
  const outcome = runAgent(
    executor,
    { prompt: "Do the work.", worktree: repo.root, access: "write", budgetUsd: 5, ...assignment },
    {
      launch: (command) => children[children.push(launch(command)) - 1],
      scratch: scratch(),
      env: agentEnvironment(executor, {}, scratch()),
      holding: scratch(),
      signal: stop.signal,
      steering,
      follow: (output) => void output.resume(),
      progress: (line) => lines.push(line),
    },
  );
  return { repo, outcome, steering, lines, children, interrupt: () => stop.abort() };
}

/** The argv of a small Node program that stands where an agent would. */
export function program(source, ...args) {
  const path = join(scratch(), "agent.cjs");
  writeFileSync(path, `const fs = require("node:fs");\n${source}`);
  return [process.execPath, path, ...args];
}
