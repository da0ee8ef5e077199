import { join } from "node:path";
import { expect, test } from "vitest";
import { openLog, readLog } from "../../../src/base/process/log.ts";
import { searchLog } from "../../../src/base/process/log-search.ts";
import { scratch } from "../../support/repo.ts";

test("matches come with line numbers and context, and groups that touch are joined", () => {
  const log = "Debug (a.*\nb\ndebug (a.*\nc\nd\ne\nf\ng\nDEBUG (A.*\n";
  expect(searchLog(log, "debug (a.*")).toEqual({
    matches: 3,
    text: "1:Debug (a.*\n2-b\n3:debug (a.*\n4-c\n5-d\n--\n7-f\n8-g\n9:DEBUG (A.*\n",
  });
  expect(searchLog(log, "absent")).toEqual({ matches: 0, text: "" });
});

test("a long line is cut around the match", () => {
  const { text } = searchLog(`${"x".repeat(100_000)}needle${"y".repeat(100_000)}`, "needle");
  expect(text).toMatch(/^1:…x{1,500}needley{1,500}…\n$/);
});

test("a search says that a log's middle is gone", async () => {
  const file = join(scratch(), "log");
  const log = openLog(file);
  await log.write(`${"passed\n".repeat(50_000)}needle\n${"passed\n".repeat(150_000)}`);
  await log.close();
  expect(searchLog(readLog(file), "needle")).toEqual({
    matches: 0,
    text: "[The log's middle, 351,431 characters, was not kept and so not searched.]\n",
  });
});
