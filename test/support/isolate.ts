import { mkdirSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, vi } from "vitest";
import { GIT_CONFIG } from "./git-config.ts";

// No test sees the developer's git configuration, Patchgate state or credentials. The files of one worker share their
// modules, and git's runner reads the environment once, so each file gets an empty home at the same path.
const home = join(realpathSync(tmpdir()), `patchgate-home-${process.pid}`);
rmSync(home, { recursive: true, force: true });
mkdirSync(home, { mode: 0o700 });
writeFileSync(join(home, ".gitconfig"), GIT_CONFIG);
for (const name of Object.keys(process.env)) {
  if (
    /^(GIT_|XDG_|PATCHGATE_|ENGINEERING_BRIDGE_|ANTHROPIC_|OPENAI_|CODEX_|CLAUDE|(FORCE|NO)_COLOR)/.test(name)
  ) {
    delete process.env[name];
  }
}
// A test that uses TLS brings its own certificate, and every Node process would spend time loading these.
delete process.env.NODE_EXTRA_CA_CERTS;
Object.assign(process.env, { HOME: home, USERPROFILE: home, GIT_CONFIG_NOSYSTEM: "1" });

// The runner reads it now, before a test can change it. A file that replaces modules has a worker of its own.
if (!expect.getState().testPath?.endsWith(".mocked.test.ts")) {
  const { askGit } = await import("../../src/base/git/run.ts");
  askGit({ cwd: home }, ["--version"]);
}

afterAll(() => {
  vi.unstubAllEnvs().useRealTimers();
  rmSync(home, { recursive: true, force: true });
});
