import { readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { PassThrough, Readable } from "node:stream";
import { expect, test } from "vitest";
import { LOG_HEAD_CHARS, LOG_TAIL_CHARS, openLog, readLog } from "../../../src/base/process/log.ts";
import { GITHUB_TOKEN } from "../secrets/samples.ts";
import { scratch } from "../../support/repo.ts";

const newFile = () => join(scratch(), "logs", "run.log");

test("a long log keeps its head and tail, and counts what it cut, also when it is opened again", async () => {
  const file = newFile();
  const lines = Array.from({ length: 400_000 }, (_, n) => `line ${n}\n`).join("");
  for (const half of [lines.slice(0, 2_000_000), lines.slice(2_000_000)]) {
    const log = openLog(file);
    await log.follow(Readable.from(half.match(/[^]{1,50000}/g)!));
    await log.close();
  }
  const mark = `\n[... ${lines.length - LOG_HEAD_CHARS - LOG_TAIL_CHARS} characters omitted ...]\n`;
  expect(readLog(file) === lines.slice(0, LOG_HEAD_CHARS) + mark + lines.slice(-LOG_TAIL_CHARS)).toBe(true);
  expect(readdirSync(dirname(file))).toEqual(["run.log"]);
});

test("half a secret never reaches the disk, and a character can be split between chunks", async () => {
  const file = newFile();
  const log = openLog(file);
  const stream = new PassThrough();
  const following = log.follow(stream);
  const bytes = Buffer.from(`ready\n${GITHUB_TOKEN} 測`);
  stream.write(bytes.subarray(0, 30));
  await expect.poll(() => readLog(file), { timeout: 60_000 }).toBe("ready\n");
  stream.write(bytes.subarray(30, -1));
  stream.end(bytes.subarray(-1));
  await following;
  expect(readLog(file)).toBe("ready\n[REDACTED:github] 測");
});

test("messages are redacted and in order, and a second opening continues the log", async () => {
  const file = newFile();
  expect(readLog(file)).toBe("");
  for (const round of [1, 2]) {
    const log = openLog(file);
    void log.write(`${round} `);
    void log.write(`${GITHUB_TOKEN}\n`);
    await log.close();
  }
  expect(readLog(file)).toBe("1 [REDACTED:github]\n2 [REDACTED:github]\n");
});

test("a colour code inside a secret does not hide it, in output or in a message", async () => {
  const file = newFile();
  const log = openLog(file);
  const [start, end] = [`${GITHUB_TOKEN.slice(0, 12)}\x1b[`, `31m${GITHUB_TOKEN.slice(12)}\x1b[0m\n`];
  await log.follow(Readable.from(["10%\r", start, end]));
  await log.write(start + end);
  expect(readLog(file)).toBe("[REDACTED:github]\n".repeat(2));
});
