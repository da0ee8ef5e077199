import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { SCENARIOS } from "../agents/executors/scenarios.ts";
import { startTurn } from "../agents/executors/turn.ts";
import { AGENTS } from "./support/agents.ts";
import { scriptedModel } from "./support/model.ts";
import { recorder } from "./support/recorder.ts";

// RECORD_TRANSCRIPTS=1 saves these runs as the fixtures of the quick suite.
test.each(SCENARIOS)("$agent: $name", async ({ agent, name, steps, expected }) => {
  const model = await scriptedModel([...steps]);
  const recording = recorder();
  const entry = { ...AGENTS[agent](process.env.HOME, model.url), allow_shell: true };
  const { outcome, repo } = startTurn(agent, entry, { launch: recording.launch });

  expect(await outcome).toMatchObject(expected);
  expect(repo.git("status", "--short")).toBe("error" in expected ? "" : "?? new.txt");
  expect(existsSync(repo.path("../outside.txt"))).toBe(false);
  if (process.env.RECORD_TRANSCRIPTS) recording.save(`${agent}-${name}`);
});
