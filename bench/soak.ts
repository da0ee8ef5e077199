// The checks that take too long for CI. Usage: npm run soak -- [part...] [--size PERCENT]
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { soakKills } from "./soak/kills.ts";
import { soakRaces } from "./soak/races.ts";
import { readArguments } from "./support/arguments.ts";
import { PROJECT } from "./support/site.ts";

/** Runs a seeded test for more rounds than CI does. */
function soakTest(file: string): (rounds: number) => void {
  return (rounds) =>
    execFileSync(process.execPath, [join(PROJECT, "node_modules/vitest/vitest.mjs"), "run", file], {
      cwd: PROJECT,
      env: { ...process.env, SOAK_ROUNDS: String(rounds) },
      stdio: "inherit",
    });
}

const PARTS: Record<string, { rounds: number; run(rounds: number): Promise<void> | void }> = {
  kills: { rounds: 500, run: soakKills },
  races: { rounds: 500, run: soakRaces },
  games: { rounds: 400, run: soakTest("test/changes/writes/games.slow.test.ts") },
  verdicts: { rounds: 1000, run: soakTest("test/validation/differential.slow.test.ts") },
};

const { chosen, value: size = 100 } = readArguments(
  "soak",
  PARTS,
  "--size <percent>",
  "of each part's rounds",
);
for (const part of chosen) await part.run(Math.ceil((part.rounds * size) / 100));
console.log("Every check held.");
