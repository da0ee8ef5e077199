// Time and peak memory of the built server on large inputs. Each gets its own server, so that peaks do not mix. Needs Linux.
import { mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { MAX_PATCH_BYTES } from "../src/base/limits.ts";
import { connect, createSite, git, scratch } from "./support/site.ts";

const MAX_SECONDS = 10;
const MAX_MEGABYTES = 512;
const HEADER = "--- a/f.txt\n+++ b/f.txt\n";

/** `after` is the content that must result, and `refusal` the code that must be raised. */
type Input = { before: string; diff?: string; edits?: object[]; after?: string; refusal?: string };

const times = (count: number, line: (index: number) => string): string =>
  Array.from({ length: count }, (_, index) => line(index)).join("");

/** 100 lines to a hunk that are each `0` or `1`, so that only long runs tell places apart. */
function repetitive(hunks: number, change = (line: string): string => line): Input {
  let state = 1;
  const lines = Array.from({ length: hunks * 100 }, () => `${(state = (state * 48271) % 2147483647) % 2}\n`);
  const context = (from: number): string => times(24, (offset) => ` ${lines[from + offset]}`);
  return {
    before: lines.join(""),
    diff:
      HEADER +
      times(
        hunks,
        (n) => `@@\n${context(n * 100 + 26)}-${change(lines[n * 100 + 50])}+new\n${context(n * 100 + 51)}`,
      ),
    after: lines.map((line, at) => (at % 100 === 50 ? "new\n" : line)).join(""),
  };
}

/** 20,000 functions with one body. The first `changed` return 1. */
const functions = (changed: number, ending = "\n"): string =>
  times(
    20_000,
    (n) => `def f${n}():\n    x = 0\n    x += 0\n    return ${Number(n < changed)}\n\n`,
  ).replaceAll("\n", ending);

const INPUTS: Record<string, () => Input> = {
  "8 MiB, rewriting one file": () => {
    const count = Math.floor((MAX_PATCH_BYTES - 100) / 64);
    const text = (sign: string, word: string): string =>
      times(count, (n) => `${sign}${word} ${String(n).padStart(26, "0")}\n`);
    return {
      before: text("", "old"),
      diff: `${HEADER}@@ -1,${count} +1,${count} @@\n${text("-", "old")}${text("+", "new")}`,
      after: text("", "new"),
    };
  },
  "8 MiB, in 200,000 hunks without numbers": () => {
    const line = (word: string, n: number): string => `${word} ${String(n).padStart(13, "0")}\n`;
    const diff = HEADER + times(200_000, (n) => `@@\n-${line("old", n)}+${line("new", n)}`);
    return {
      before: times(200_000, (n) => line("old", n)),
      diff,
      after: times(200_000, (n) => line("new", n)),
    };
  },
  "8 MiB, in 2.8 million one-letter lines": () => {
    const count = Math.floor((MAX_PATCH_BYTES - 100) / 3);
    return {
      before: "",
      diff: `${HEADER}@@ -0,0 +1,${count} @@\n${"+x\n".repeat(count)}`,
      after: "x\n".repeat(count),
    };
  },
  "1,000 hunks in 100,000 repetitive lines": () => repetitive(1000),
  "the same, with every hunk stale": () => ({
    ...repetitive(1000, (line) => (line === "0\n" ? "1\n" : "0\n")),
    after: undefined,
    refusal: "PATCH_DOES_NOT_APPLY",
  }),
  "10,000 hunks in 1,000,000 repetitive lines": () => repetitive(10_000),
  "20,000 hunks placed by scope lines": () => ({
    before: functions(0),
    diff: HEADER + times(20_000, (n) => `@@ def f${n}():\n-    return 0\n+    return 1\n`),
    after: functions(20_000),
  }),
  "1,000 edits in 100,000 CRLF lines": () => ({
    before: functions(0, "\r\n"),
    edits: Array.from({ length: 1000 }, (_, n) => {
      const start = `def f${n}():\n    x = 0\n    x += 0\n    return `;
      return { path: "f.txt", old_text: `${start}0`, new_text: `${start}1` };
    }),
    after: functions(1000, "\r\n"),
  }),
  "one byte past the limit": () => ({
    before: "",
    diff: "+".repeat(MAX_PATCH_BYTES + 1),
    refusal: "LIMIT_EXCEEDED",
  }),
};

async function measure({
  before,
  after,
  refusal,
  ...change
}: Input): Promise<{ right: boolean; seconds: number; cpu: number; peak_mb: number }> {
  const root = mkdtempSync(join(scratch, "large-"));
  writeFileSync(join(root, "f.txt"), before);
  for (const args of [["init"], ["add", "."], ["commit", "-m", "Start"]]) git(root, args);
  const base_head = git(root, ["rev-parse", "HEAD"]);
  const server = await connect(createSite(root));
  try {
    const started = performance.now();
    const result = await server.attempt("submit_controlled_patch", {
      workspace_id: "app",
      base_head,
      ...change,
    });
    const seconds = Number(((performance.now() - started) / 1000).toFixed(2));
    // The server's own time and its git processes', in hundredths of a second.
    const ticks = readFileSync(`/proc/${server.pid}/stat`, "utf8").split(" ").slice(13, 17);
    const cpu = ticks.reduce((sum, field) => sum + Number(field), 0) / 100;
    const peak = /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${server.pid}/status`, "utf8"))?.[1];
    if (!result.error)
      await server.call("apply_controlled_patch", { patch_task_id: result.task_id, confirmation: "APPLY" });
    const right = result.error
      ? result.error.code === refusal
      : readFileSync(join(root, "f.txt"), "utf8") === after;
    return { right, seconds, cpu, peak_mb: Math.round(Number(peak) * 1024e-6) };
  } finally {
    await server.end();
  }
}

for (const [name, input] of Object.entries(INPUTS)) {
  if (!name.includes(process.argv[2] ?? "")) continue;
  const { right, seconds, cpu, peak_mb } = await measure(input());
  console.log(`${name}: ${seconds} s, ${cpu} s of CPU, ${peak_mb} MB${right ? "" : ", WRONG"}`);
  if (!(right && cpu < MAX_SECONDS && peak_mb < MAX_MEGABYTES)) process.exitCode = 1;
}
