import { cpSync, mkdirSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { onTestFinished, vi } from "vitest";
import { openPrivateStore } from "../../src/base/git/private-store.ts";
import { openRepository } from "../../src/base/git/repository.ts";
import { readLog } from "../../src/base/process/log.ts";
import { profileSchema } from "../../src/base/schemas/profile.ts";
import { reportSchema } from "../../src/base/schemas/report.ts";
import { runProfile } from "../../src/validation/run-profile.ts";
import { worktreeSettingsSchema } from "../../src/worktree/settings.ts";
import { createRepo, scratch, writeFiles } from "../support/repo.ts";
import { ANY_SANDBOX } from "../support/sandbox.ts";

export const sh = (script, name = "check") => ({ name, argv: ["sh", "-c", script] });

export function setEnv(variables) {
  for (const [name, value] of Object.entries<string>(variables)) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
}

/** Gives this test a HOME of its own that holds `files`. */
export function plantHome(files) {
  const home = scratch();
  cpSync(join(homedir(), ".gitconfig"), join(home, ".gitconfig"));
  writeFiles(home, files);
  setEnv({ HOME: home });
  return home;
}

/** A repository and a state directory. `run` takes a profile or a single step, and runs it on HEAD. */
export async function project(files?) {
  const repo = createRepo(files);
  const stateDir = join(repo.outside, ".state");
  mkdirSync(stateDir);
  const store = await openPrivateStore(stateDir, await openRepository(repo.root));
  let runs = 0;
  const logFile = () => join(stateDir, "logs", `${runs}.log`);
  async function run(profile, overrides: any = {}) {
    runs += 1;
    const report = await runProfile({
      store,
      commit: repo.head(),
      profile: profileSchema.parse(profile.argv ? { validation: [profile] } : profile),
      worktrees: worktreeSettingsSchema.parse({}),
      stateDir,
      hiddenPaths: [],
      logFile: logFile(),
      signal: new AbortController().signal,
      onProgress: () => undefined,
      onChild: () => undefined,
      ...overrides,
      sandbox: { ...ANY_SANDBOX, ...overrides.sandbox },
    });
    return reportSchema.strict().parse(report);
  }
  return { repo, store, stateDir, run, log: () => readLog(logFile()) };
}
