import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { SCENARIOS } from "./scenarios.ts";
import { startTurn } from "./turn.ts";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));

test.each(SCENARIOS)("the recording of $agent: $name", async ({ agent, name, expected }) => {
  const argv = [
    process.execPath,
    here("replay.mjs"),
    here(`../../fixtures/transcripts/${agent}-${name}.jsonl`),
  ];
  const outcome = await startTurn(agent, { argv, allow_shell: true }).outcome;
  expect(outcome).toMatchObject(expected);
  expect(outcome.error === undefined).toBe(!("error" in expected));
});
