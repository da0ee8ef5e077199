export async function timed(work: () => unknown): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

export function median(values: number[]): number {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)] ?? Number.NaN;
}

/** Gives the milliseconds of one round. Whatever else it does, such as resetting files, is not counted. */
export type Sample = (round: number) => Promise<number>;

export type Target = { atMost: number; orMoreMs?: number } | { timesFaster: number };

const WARM_UP_ROUNDS = 2;

/** Alternates the two sides, so that both meet the same machine, and prints a row of medians. */
export async function compare(
  work: string,
  rounds: number,
  ours: Sample,
  baseline: Sample,
  target?: Target,
): Promise<void> {
  const samples: [number[], number[]] = [[], []];
  for (let round = 0; round < WARM_UP_ROUNDS + rounds; round++) {
    samples[0].push(await ours(round));
    samples[1].push(await baseline(round));
  }
  const [mine = 0, theirs = 0] = samples.map((side) => median(side.slice(WARM_UP_ROUNDS)));
  const ms = (value: number): string => `${value.toFixed(value < 10 ? 1 : 0)} ms`;
  if (!target)
    return console.log(`| ${work} | ${ms(mine)} | ${ms(theirs)} | ${(mine / theirs).toFixed(2)}x | none | |`);
  const [ratio, goal, met] =
    "atMost" in target
      ? [
          `${(mine / theirs).toFixed(2)}x`,
          `at most ${target.atMost}x${target.orMoreMs ? `, or ${target.orMoreMs} ms more` : ""}`,
          mine <= Math.max(theirs * target.atMost, theirs + (target.orMoreMs ?? 0)),
        ]
      : [
          `${(theirs / mine).toFixed(1)}x faster`,
          `at least ${target.timesFaster}x faster`,
          theirs / mine >= target.timesFaster,
        ];
  printRow([work, ms(mine), ms(theirs), ratio, goal], met);
}

export function printRow(cells: string[], met: boolean): void {
  console.log(`| ${[...cells, met ? "met" : "missed"].join(" | ")} |`);
}
