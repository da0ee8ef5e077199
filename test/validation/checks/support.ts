import { join } from "node:path";
import { writeStoreCommit } from "../../../src/base/git/store-commit.ts";
import { checksSchema } from "../../../src/base/schemas/checks.ts";
import { profileSchema } from "../../../src/base/schemas/profile.ts";
import { readChange } from "../../../src/validation/checks/change.ts";
import { gatherChecks } from "../../../src/validation/checks/gather.ts";
import { runProfile } from "../../../src/validation/run-profile.ts";
import { worktreeSettingsSchema } from "../../../src/worktree/settings.ts";
import { project } from "../support.ts";

/** A repository with `files`. The result validates a change to them, and gathers its findings as a runner would. */
export async function examiner(files, written, sandbox = {}) {
  const { repo, store, stateDir } = await project(files);
  const given = Array.isArray(written) ? { validation: [{ name: "test", argv: written }] } : written;
  // What is found must not depend on how busy the machine is.
  const profile = profileSchema.parse({ evidence_seconds: 600, ...given });
  const trials = new Map();
  const stored = { get: (tree) => trials.get(tree), put: (tree, trial) => void trials.set(tree, trial) };
  return async (changes: Record<string, string>) => {
    const edited = Object.entries(changes).map(([path, text]) => ({
      path,
      mode: "100644",
      content: Buffer.from(text),
    }));
    const { commit } = await writeStoreCommit(store, null, repo.head(), { files: edited });
    const request = {
      store,
      commit,
      profile,
      sandbox,
      worktrees: worktreeSettingsSchema.parse({}),
      stateDir,
      hiddenPaths: [],
      logFile: join(stateDir, "log"),
      signal: new AbortController().signal,
      onProgress: () => undefined,
      onChild: () => undefined,
    };
    const verdict = await runProfile(request);
    const change = await readChange(store, repo.head(), commit, profile);
    const checks = checksSchema.parse(await gatherChecks(request, change, verdict, stored));
    const of = (rule) => checks.findings.filter((finding) => finding.rule === rule);
    return { ...checks, verdict, of, rules: checks.findings.map(({ rule }) => rule) };
  };
}
