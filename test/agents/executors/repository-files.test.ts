import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { readAgentInstructions } from "../../../src/agents/executors/instructions.ts";
import { withoutEntries } from "../../../src/agents/executors/set-aside.ts";
import { GITHUB_TOKEN } from "../../base/secrets/samples.ts";
import { createRepo, fingerprint, scratch, writeFiles } from "../../support/repo.ts";

test("entries that were set aside come back exactly, also after a failure, and no link is followed", async () => {
  const repo = createRepo({
    ".opencode/run.sh": { text: "x", executable: true },
    ".opencode/l": { symlink: "run.sh" },
  });
  const elsewhere = scratch();
  const before = repo.fingerprint();
  const work = withoutEntries(repo.root, [".opencode", ".env"], scratch(), async () => {
    expect(existsSync(repo.path(".opencode"))).toBe(false);
    repo.write({ ".opencode": { symlink: elsewhere } });
    throw new Error("crash");
  });
  await expect(work).rejects.toThrow("crash");
  expect(repo.fingerprint()).toEqual(before);
  expect(fingerprint(elsewhere)).toEqual({});
});

test("instructions are read once each, and never through a link to the outside", async () => {
  const repo = createRepo({
    "AGENTS.md": "\uFEFFUse tabs.\n",
    "CLAUDE.md": { symlink: "AGENTS.md" },
    "GEMINI.md": { symlink: "../private.txt" },
  });
  writeFiles(repo.outside, { "private.txt": "private" });
  expect(await readAgentInstructions(repo.root)).toEqual([{ name: "AGENTS.md", text: "Use tabs." }]);
});

test("instructions are redacted before they are cut", async () => {
  const repo = createRepo({ "AGENTS.md": `${"x".repeat(24_560)} ${GITHUB_TOKEN}\n` });
  expect((await readAgentInstructions(repo.root))[0].text).not.toContain(GITHUB_TOKEN.slice(0, 8));
});

test("long instructions are cut, and say so", async () => {
  const [{ text }] = await readAgentInstructions(createRepo({ "CLAUDE.md": "x".repeat(100_000) }).root);
  expect(text).toMatch(/^x{24576}\n\[cut/);
});
