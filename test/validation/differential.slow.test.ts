// Random proposals, messy steps and changes to the surroundings. Each verdict, with all that its step saw, is compared
// with a run by hand in a new clone. `npm run soak` runs it with 1,000 steps.
import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { delimiter, join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { createSite } from "../support/gate.ts";
import { createRepo, repoAt, scratch, writeFiles } from "../support/repo.ts";

/** Fewer would not meet every kind of outcome. */
const STEPS = Math.max(Number(process.env.SOAK_ROUNDS ?? 0), 60);

/** It prints every file that it can see, fails on half of all inputs, and then leaves a mess. */
const CHECK = `seen=$(find . -name .git -prune -o -type f -exec cksum {} + -o -print | LC_ALL=C sort; cat ~/.tool/state; helper; echo "$MODE")
echo "$seen"; sh mess.sh >/dev/null 2>&1; exit $(($(echo "$seen" | cksum | cut -d' ' -f1) % 2))`;

const MESSES = [
  "true",
  "echo dirt >> src/a.txt; echo dirt > src/junk.log",
  "cp -p src/b.txt ~/b; tr a-z A-Z < ~/b > src/b.txt; touch -r ~/b src/b.txt",
  "echo poison > deps/lib/version; mkdir deps/.cache; rmdir deps/empty",
  "mv src x; mv docs src; mv x docs",
  "rm -r docs deps/lib; echo dirt >> local.cfg; echo dirt >> ~/.tool/state",
  "git update-index --assume-unchanged lock; echo dirt > lock; chmod 600 src/a.txt",
];

const INSTALLS = [
  "",
  "cp src/b.txt deps/built",
  "ls docs > deps/docs",
  "echo prepared >> local.cfg",
  "mkdir -p out/empty",
  "grep -q 0 src/a.txt",
].map(
  (
    more,
  ) => `mkdir -p deps/lib deps/empty ~/.tool; cat lock local.cfg > deps/lib/version; helper > ~/.tool/state
echo "$MODE" > deps/mode; if [ -f .installrc ]; then cat .installrc > deps/rc; fi\n${more}\n`,
);

const version = fc.nat(1).map(String);
const anyEdit = fc.oneof(
  {
    weight: 4,
    arbitrary: fc.tuple(fc.constantFrom("src/a.txt", "src/b.txt", "src/new.txt", "docs/new.md"), version),
  },
  { weight: 1, arbitrary: fc.tuple(fc.constantFrom("lock", ".installrc"), version) },
  { weight: 1, arbitrary: fc.tuple(fc.constant("install.sh"), fc.constantFrom(...INSTALLS)) },
  { weight: 4, arbitrary: fc.tuple(fc.constant("mess.sh"), fc.constantFrom(...MESSES)) },
);
const CHANGES = ["copy", "variable", "helper", "program", "smudge", "sparse", "commit", "gc"] as const;
const anyStep = fc.record({
  /** Without edits, the last proposal is validated again. */
  edits: fc.option(fc.array(anyEdit, { minLength: 1, maxLength: 3 }), { freq: 3 }),
  change: fc.oneof(
    { weight: 3, arbitrary: fc.constant(undefined) },
    { weight: 1, arbitrary: fc.constantFrom(...CHANGES) },
  ),
  rerun: fc.nat(19).map((number) => number === 7),
});

test.skipIf(process.platform !== "linux")(
  "every verdict is the one that a new clone gives",
  { timeout: STEPS * 30_000 },
  async () => {
    const repo = createRepo({
      ".gitattributes": "filtered.txt filter=x\n",
      ...Object.fromEntries(
        ["src/a.txt", "src/b.txt", "docs/c.md", "extra/d.txt", "lock", "filtered.txt"].map((path) => [
          path,
          "start 0\n",
        ]),
      ),
      "install.sh": INSTALLS[0],
      "mess.sh": "",
    });
    const bin = join(scratch(), "bin");
    const script = (name, body) =>
      writeFiles(bin, { [name]: { text: `#!/bin/sh\n${body}\n`, executable: true } });
    const env = { PATH: `${bin}${delimiter}${process.env.PATH}`, MODE: "0" };
    const setUp = (checkout, isSparse) => {
      checkout.git("config", "filter.x.smudge", join(bin, "../smudge"));
      checkout.git("config", "filter.x.clean", "head -n 1");
      checkout.git("sparse-checkout", ...(isSparse ? ["set", "src", "docs"] : ["disable"]));
    };
    const preparation = [{ name: "install", argv: ["sh", "install.sh"] }];
    const checks = [{ name: "check", argv: [join(bin, "../tools/check")] }];
    const site = createSite(repo, {
      validation: {
        preparation,
        validation: checks,
        cache: { outputs: ["deps"], key_files: ["lock"] },
        evidence_seconds: 0,
      },
      worktrees: { copy: ["local.cfg"] },
      sandbox_allow: { env: ["MODE"], read: [join(bin, "..", "tools")] },
      require_pass: true,
    });

    let gate;
    let isSparse = true;
    let proposal: { id: string; files: Record<string, string> } | undefined;
    const changes = {
      copy: (round) => repo.write({ "local.cfg": `${round}\n` }),
      helper: (round) => script("helper", `echo helper ${round}`),
      program: (round) => script("../tools/check", `echo check ${round}\n${CHECK}`),
      smudge: (round) => script("../smudge", `cat; echo smudged ${round}`),
      sparse: () => setUp(repo, (isSparse = !isSparse)),
      gc: () => site.cli(["gc"]),
      commit(round) {
        repo.write({ "docs/c.md": `${round}\n` });
        repo.git("commit", "-qm", "Move on", "--allow-empty", "docs/c.md");
        proposal = undefined;
      },
      async variable(round) {
        await gate?.client.close();
        env.MODE = `${round}`;
        gate = await site.connect({ env });
      },
    };
    for (const change of Object.values(changes)) await change(0);

    function byHand(files) {
      const folder = scratch();
      const clone = repoAt(join(folder, "clone"));
      repo.git("clone", "-q", "--no-checkout", repo.root, clone.root);
      setUp(clone, isSparse);
      clone.git("read-tree", "--reset", "-u", "HEAD");
      clone.write({ ...files, "local.cfg": repo.read("local.cfg") });
      const options = { cwd: clone.root, env: { ...env, HOME: folder }, encoding: "utf8" } as const;
      let last;
      for (const { argv } of [...preparation, ...checks]) {
        last = spawnSync(argv[0], argv.slice(1), options);
        if (last.status !== 0) break;
      }
      fs.rmSync(folder, { recursive: true });
      return { status: last.status === 0 ? "PASS" : "FAIL", output: last.stdout };
    }

    const seen = { hit: 0, miss: 0, reused: 0, PASS: 0, FAIL: 0 };
    for (const [round, { edits, change, rerun }] of fc
      .sample(anyStep, { seed: 6, numRuns: STEPS, unbiased: true })
      .entries()) {
      if (change) await changes[change](round + 1);
      if (edits || !proposal) {
        const files = Object.fromEntries(
          [["note.md", "note"], ...(edits ?? [])].map(([path, text]) => [path, `${text}\n`]),
        );
        proposal = { id: await gate.propose(files), files };
      }
      const expected = byHand(proposal.files);
      const story = `step ${round}: ${JSON.stringify({ change, rerun, ...proposal })}`;
      // What is shown before a validation is what `require_pass` goes by.
      const { validation: shown } = await gate.call("task_result", { task_id: proposal.id, wait_seconds: 0 });
      if (shown?.ready && !shown.outdated) expect(shown.status, story).toBe(expected.status);
      const report = await gate.validate(proposal.id, { rerun });
      expect({ status: report.status, output: report.steps.at(-1)?.output_tail }, story).toEqual(expected);
      seen[report.reused ? "reused" : report.preparation_cache] += 1;
      seen[report.status] += 1;
    }
    console.log(`${STEPS} verdicts agreed: ${JSON.stringify(seen)}`);
    expect(Object.values(seen)).not.toContain(0);
  },
);
