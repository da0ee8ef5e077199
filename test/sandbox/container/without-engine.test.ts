import { existsSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import which from "which";
import { AnswerReader } from "../../../src/sandbox/container/answer-reader.ts";
import { endOf } from "../../../src/sandbox/container/step.ts";
import { containerSchema } from "../../../src/sandbox/settings.ts";
import { scratch } from "../../support/repo.ts";
import { narrowPath, openContained } from "./support.ts";

test.skipIf(process.platform === "win32")(
  "without an engine nothing runs, not even with the sandbox off",
  async () => {
    const bin = scratch();
    for (const name of ["git", "find"]) symlinkSync(which.sync(name), join(bin, name));
    await narrowPath(bin);
    onTestFinished(() => void vi.unstubAllEnvs());
    const argv = [process.execPath, "-e", "fs.writeFileSync(process.argv[1], '')", join(bin, "ran")];
    const gate = openContained({}, { sandbox: "off", validation: { validation: [{ name: "write", argv }] } });
    const missing = {
      reason: "container_unavailable",
      detail: expect.stringContaining("podman was not found"),
    };
    const [verdict, command] = await Promise.all([gate.check({ "f.txt": "x\n" }), gate.command({ argv })]);
    expect(verdict).toMatchObject({ status: "INCOMPLETE", ...missing });
    expect(command).toMatchObject(missing);
    expect((await gate.call("list_workspaces")).workspaces[0].container_image).toBe("localhost/gnu");
    expect(existsSync(join(bin, "ran"))).toBe(false);
  },
);

test("no name in the settings can pass for an option of the engine", () => {
  const accepts = (settings) =>
    containerSchema.safeParse({ image: "node:22@sha256:ab", ...settings }).success;
  expect([{}, { image: "--privileged" }, { image: "a b" }, { context: "-H" }].map(accepts)).toEqual([
    true,
    false,
    false,
    false,
  ]);
});

test("output is parted from its ending wherever the stream is cut", () => {
  const output = "a\x01ma\x01other 0\n\x01";
  const stream = Buffer.from(`${output}\x01mark 3 1 2\n`);
  for (let size = 1; size <= stream.length; size++) {
    const seen: any[] = [""];
    const reader = new AnswerReader(
      "mark",
      (chunk) => (seen[0] += chunk),
      (ending) => seen.push(ending),
    );
    for (let start = 0; start < stream.length; start += size)
      reader.read(stream.subarray(start, start + size));
    expect(seen).toEqual([output, { status: 3, note: "1 2" }]);
  }
});

test("only a status that was reported whole, with no limit met, is an exit code", () => {
  const notes = ["0 0 0", "255 0 0", "0 0 5", "1 0 5", "0 1 0", "137 0 0", "ENOENT", "0", ""];
  expect(notes.map((note) => endOf(note, 64).kind).join(" ")).toBe(
    "exit exit exit failed failed signal spawn_error unreported unreported",
  );
});
