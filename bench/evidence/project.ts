import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { openPrivateStore } from "../../src/base/git/private-store.ts";
import { openRepository } from "../../src/base/git/repository.ts";
import { writeStoreCommit } from "../../src/base/git/store-commit.ts";
import type { Checks, Trial } from "../../src/base/schemas/checks.ts";
import type { Profile } from "../../src/base/schemas/profile.ts";
import type { Report } from "../../src/base/schemas/report.ts";
import type { SandboxSettings } from "../../src/sandbox/settings.ts";
import { readChange } from "../../src/validation/checks/change.ts";
import { auditDiff } from "../../src/validation/checks/diff-findings.ts";
import { gatherChecks } from "../../src/validation/checks/gather.ts";
import { runProfile, type RunRequest } from "../../src/validation/run-profile.ts";
import { worktreeSettingsSchema } from "../../src/worktree/settings.ts";

/** Whole files by path. Undefined removes one. */
export type Files = Record<string, string | undefined>;

export interface Project extends Disposable {
  profile: Profile;
  git(...args: string[]): string;
  read(commit: string, path: string): string | undefined;
  commit(parent: string, files: Files): Promise<string>;
  /** A plain run, with no probe. */
  verdict(commit: string): Promise<Report>;
  checks(start: string, commit: string, verdict: Report): Promise<Checks>;
  /** Runs the tests with further arguments, in the sandbox, and gives these files as the run left them. */
  rewrite(commit: string, args: readonly string[], paths: readonly string[]): Promise<Files>;
}

/** A clone, with the code that a runner calls for a validation and its findings. */
export async function openProject(
  root: string,
  profile: Profile,
  sandbox: SandboxSettings,
): Promise<Project> {
  const stateDir = mkdtempSync(join(tmpdir(), "patchgate-evidence-"));
  const store = await openPrivateStore(stateDir, await openRepository(root));
  const logFile = join(stateDir, "log");
  const request = (commit: string): RunRequest => {
    rmSync(logFile, { force: true });
    return {
      store,
      commit,
      profile,
      sandbox,
      worktrees: worktreeSettingsSchema.parse({}),
      stateDir,
      hiddenPaths: [],
      logFile,
      signal: new AbortController().signal,
      onProgress: () => undefined,
      onChild: () => undefined,
    };
  };
  const run = (...args: string[]): string =>
    execFileSync("git", args, { encoding: "utf8", maxBuffer: 2 ** 28, stdio: ["ignore", "pipe", "ignore"] });
  const trials = new Map<string, Trial>();
  return {
    profile,
    git: (...args) => run("-C", root, ...args).trim(),
    read(commit, path) {
      try {
        return run("--git-dir", store.gitDir, "show", `${commit}:${path}`);
      } catch {
        return undefined;
      }
    },
    async commit(parent, files) {
      const entries = Object.entries(files);
      const content = {
        files: entries.flatMap(([path, text]) =>
          text === undefined ? [] : { path, mode: "100644", content: Buffer.from(text) },
        ),
        removed: entries.flatMap(([path, text]) => (text === undefined ? path : [])),
      };
      return (await writeStoreCommit(store, null, parent, content)).commit;
    },
    verdict: (commit) => runProfile(request(commit)),
    async checks(start, commit, verdict) {
      const change = await readChange(store, start, commit, profile);
      const stored = { get: trials.get.bind(trials), put: trials.set.bind(trials) };
      const checks = await gatherChecks(request(commit), change, verdict, stored);
      return { ...checks, findings: [...checks.findings, ...(await auditDiff(change, profile))] };
    },
    async rewrite(commit, args, paths) {
      const files: Files = {};
      await runProfile({
        ...request(commit),
        async validate({ instance, worktree }) {
          const program = await instance.start([...(profile.validation[0]?.argv ?? []), ...args], {
            network: false,
          });
          for (const output of program.outputs) output.resume();
          await program.exit;
          for (const path of paths) files[path] = readFileSync(join(worktree.path, path), "utf8");
          return { status: "PASS" };
        },
      });
      return files;
    },
    [Symbol.dispose]: () => rmSync(stateDir, { recursive: true, force: true }),
  };
}
