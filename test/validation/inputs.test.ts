import { readFileSync, statSync } from "node:fs";
import { delimiter, join } from "node:path";
import { describe, expect, test } from "vitest";
import { profileSchema } from "../../src/base/schemas/profile.ts";
import { INPUTS } from "../../src/validation/inputs/inputs.ts";
import { changedInputs, validationKey } from "../../src/validation/key.ts";
import { worktreeSettingsSchema } from "../../src/worktree/settings.ts";
import { createRepo, scratch, writeFiles } from "../support/repo.ts";
import { plantHome, setEnv, sh } from "./support.ts";

const script = (body, interpreter = "/bin/sh") => ({ text: `#!${interpreter}\n${body}\n`, executable: true });

function surroundings() {
  const repo = createRepo({ "a/f.txt": "a\n", "b/f.txt": "b\n" });
  const outside = scratch();
  const home = plantHome({ ".npmrc": "omit=\n" });
  repo.write({ "local.cfg": "1", "certs/deep/a.crt": "1", "a/x.local": "1", "smudge.sh": "cat" });
  repo.git("config", "filter.x.smudge", "sh smudge.sh");
  repo.git("sparse-checkout", "set", "a");
  writeFiles(outside, {
    "bin/named": script("indirect", "/usr/bin/env runtime"),
    "bin/runtime": script("1"),
    "bin/indirect": script("1"),
    "tools/full": script("1"),
    "tools/plain.py": "1",
    "granted.json": "1",
  });
  setEnv({ PATH: `${outside}/bin${delimiter}${process.env.PATH}`, TOKEN: "hunter2", LANG: "C" });
  const setting = {
    root: repo.root,
    worktrees: worktreeSettingsSchema.parse({ copy: ["local.cfg", "certs", "**/*.{local,mine}"] }),
    sandbox_allow: { env: ["TOKEN"], read: [join(outside, "granted.json")] },
  };
  const profile = profileSchema.parse({
    preparation: [{ name: "full", argv: [join(outside, "tools/full")] }],
    validation: [sh(`named && python3 ${outside}/tools/plain.py >> ${outside}/count`)],
  });
  const stateDir = scratch();
  const key = async (state = stateDir) => (
    await Promise.resolve(),
    validationKey(state, setting, "tree", profile)
  );
  return { repo, outside, home, stateDir, key };
}

describe.skipIf(process.platform === "win32")("a run's inputs", () => {
  test("each change is seen, and is named", async () => {
    const { repo, outside, home, stateDir, key } = surroundings();
    const rewrite = (path) => () =>
      writeFiles(outside, { [path]: `${readFileSync(join(outside, path), "utf8")}\n` });
    const changes: [() => unknown, string[]][] = [
      [() => repo.write({ "local.cfg": "2" }), [repo.path("local.cfg")]],
      [() => repo.write({ "certs/deep/b.crt": "1" }), [repo.path("certs")]],
      [() => repo.write({ "a/y.mine": "1" }), [repo.path("a/y.mine")]],
      [rewrite("granted.json"), [`${outside}/granted.json`]],
      [() => setEnv({ TOKEN: "hunter3" }), ["the variable TOKEN"]],
      [rewrite("tools/full"), [`the program ${outside}/tools/full`]],
      [rewrite("tools/plain.py"), [`the program ${outside}/tools/plain.py`]],
      [rewrite("bin/named"), ["the program named", `${outside}/bin/named`]],
      [rewrite("bin/runtime"), ["the program runtime", `${outside}/bin/runtime`]],
      [rewrite("bin/indirect"), [`${outside}/bin/indirect`]],
      [() => writeFiles(home, { ".pyenv/version": "3.12" }), ["~/.pyenv/version"]],
      [() => repo.git("sparse-checkout", "set", "a", "b"), [INPUTS.checkout]],
      [() => repo.git("config", "core.autocrlf", "true"), [INPUTS.checkout]],
      [() => repo.write({ "smudge.sh": "tac" }), ["the program smudge.sh"]],
      [() => writeFiles(home, { ".npmrc": "omit=dev\n" }), ["~/.npmrc"]],
      [() => setEnv({ LANG: "C.UTF-8" }), ["the variable LANG"]],
      [() => setEnv({ PATH: `${process.env.PATH}${delimiter}${outside}/tools` }), ["the variable PATH"]],
      [() => repo.git("tag", "v2"), ["the tag v2"]],
      [() => repo.git("tag", "-f", "-m", "Again", "v2"), ["the tag v2"]],
      // No step sees these.
      [() => repo.git("branch", "other"), []],
      [() => setEnv({ EDITOR: "ed" }), []],
      [() => repo.write({ "a/f.txt": "edited", "untracked.txt": "1" }), []],
      [() => writeFiles(outside, { count: "x", "bin/notes.txt": "x" }), []],
    ];
    for (const [change, inputs] of changes) {
      const before = await key();
      change();
      expect(changedInputs(stateDir, before, await key(), true), String(change)).toEqual(inputs);
    }
  });

  test("a key cannot be made again without the state directory's secret", async () => {
    const { stateDir, key } = surroundings();
    expect(changedInputs(stateDir, await key(), await key(scratch()), true)).toContain(INPUTS.variables);
    expect(statSync(join(stateDir, "inputs.key")).mode & 0o077).toBe(0);
  });
});
