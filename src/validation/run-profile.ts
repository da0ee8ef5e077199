import { messageOf } from "../base/errors.ts";
import type { PrivateStore } from "../base/git/private-store.ts";
import { chooseEnvironment } from "../sandbox/choose.ts";
import type { Environment } from "../sandbox/environment.ts";
import type { ProcessId } from "../base/process/identity.ts";
import { openLog, type Log } from "../base/process/log.ts";
import { hasWholeNetwork, type SandboxSettings } from "../sandbox/settings.ts";
import { redact, secretValues } from "../base/secrets/scan.ts";
import { settleBaseRun, wantsBaseRun } from "../worktree/cache/base-caches.ts";
import type { WorktreeSettings } from "../worktree/settings.ts";
import { cachesKey, openBaseCaches } from "./base-caches.ts";
import { brokeDown, noSandbox } from "./explain.ts";
import { checkoutMention } from "./own-tree.ts";
import { withUnchecked } from "./unchecked.ts";
import { acquireFor, type WorktreeWithCache } from "./preparation.ts";
import type { Profile } from "../base/schemas/profile.ts";
import { fitSteps, incomplete, type Outcome, type Report } from "../base/schemas/report.ts";
import { addCounts } from "./results/counts.ts";
import { runSequence, type Ending, type Findings, type Progress, type SequenceContext } from "./sequence.ts";

export interface RunRequest extends Pick<SequenceContext, "validate"> {
  store: PrivateStore;
  commit: string;
  profile: Profile;
  sandbox: SandboxSettings;
  worktrees: WorktreeSettings;
  /** Trusts neither the cache nor a recycled worktree. */
  fresh?: boolean;
  stateDir: string;
  /** Unreadable in the sandbox, besides the state directory and the usual credentials. */
  hiddenPaths: readonly string[];
  logFile: string;
  signal: AbortSignal;
  /** Called before each step. */
  onProgress: (progress: Progress) => void;
  /** Called with the leader of each step's process group. */
  onChild: (id: ProcessId) => void;
}

/** Runs a profile on a commit of the private store. Whatever goes wrong is an INCOMPLETE report, not an error. */
export async function runProfile(request: RunRequest): Promise<Report> {
  const started = performance.now();
  const findings: Findings = { steps: [], sandboxed: false };
  const { detail, ...outcome } = await runLogged(request, findings);
  const { steps, ...rest } = findings;
  const tests = addCounts(steps.map((step) => step.tests));
  return {
    ...outcome,
    ...(detail === undefined ? {} : { detail: await redact(detail) }),
    ...(tests && { tests }),
    ...rest,
    steps: fitSteps(steps, rest.failures),
    cleanup: outcome.reason === "cleanup_failed" ? "failed" : "success",
    total_duration_ms: Math.round(performance.now() - started),
  };
}

/**
 * Runs the profile on HEAD for the sake of its caches, if a proposal's run has shown that they lack something. Someone
 * who only ever validates proposals would otherwise never have any.
 */
export async function fillBaseCaches(request: RunRequest): Promise<void> {
  const { store, signal } = request;
  const { head } = store.repository;
  if (head === null || signal.aborted || !wantsBaseRun(store, cachesKey(request))) return;
  await runProfile({ ...request, commit: head, fresh: false, onProgress: () => undefined });
  // A HEAD that cannot be prepared is not tried again and again.
  if (!signal.aborted) settleBaseRun(store, cachesKey(request));
}

async function runLogged(request: RunRequest, findings: Findings): Promise<Outcome> {
  const checkout = request.store.repository.root;
  let log: Log | undefined;
  try {
    const environment = await chooseEnvironment(request.sandbox, checkout);
    if ("reason" in environment) return noSandbox(environment);
    log = openLog(request.logFile, secretValues(environment.variables));
    const mention = checkoutMention(request.profile, checkout, request.sandbox);
    // Only Linux's sandbox can show the proposal at the checkout's path.
    if (mention && environment.kind !== "bubblewrap") return incomplete("preflight_failed", mention);
    findings.sandboxed = environment.kind !== "unconfined";
    const outcome = await runInWorktree(request, environment, { log, findings });
    return mention ? { ...outcome, detail: [outcome.detail, mention].join(" ").trim() } : outcome;
  } catch (error) {
    return brokeDown(
      log === undefined ? "temporary_state_failed" : "infrastructure_failed",
      error,
      request.signal,
    );
  } finally {
    await log?.close();
  }
}

async function runInWorktree(
  request: RunRequest,
  environment: Environment,
  means: Pick<SequenceContext, "log" | "findings">,
): Promise<Outcome> {
  const { store, commit, profile, sandbox, worktrees } = request;
  let provided: WorktreeWithCache;
  try {
    const setting = { ...sandbox, root: store.repository.root, worktrees };
    const acquired = acquireFor(profile, { ...request, settings: worktrees, setting });
    // The first line loads the rules that find secrets, which is best done while git works.
    void means.log.write(`==> Checking out ${commit}\n`);
    provided = await acquired;
  } catch (error) {
    return brokeDown("worktree_creation_failed", error, request.signal);
  }

  const { worktree } = provided;
  let ending: Ending;
  try {
    const copy = { ...request, worktree, settings: worktrees };
    await using instance = await environment.open({
      ...request,
      worktree,
      repository: store.repository,
      hasServices: Boolean(profile.services?.length),
      copy,
    });
    const network = hasWholeNetwork(sandbox);
    const { sandboxed } = means.findings;
    const caches = {
      cache: provided.openCache(instance),
      baseCaches: openBaseCaches(
        { ...request, isPartial: Boolean(request.validate) },
        worktree.lease,
        instance,
      ),
    };
    const secrets = secretValues(environment.variables);
    ending = await runSequence({
      ...request,
      ...means,
      ...caches,
      worktree,
      instance,
      sandboxed,
      network,
      secrets,
    });
    ending = await withUnchecked(ending, worktree);
  } catch (error) {
    ending = brokeDown("infrastructure_failed", error, request.signal);
  }

  const { changed, ...outcome } = ending;
  try {
    await worktree.release(changed);
    return outcome;
  } catch (error) {
    return incomplete(
      "cleanup_failed",
      `The steps gave ${outcome.reason ?? outcome.status}, but the worktree was not cleaned up: ${messageOf(error)}. Run \`patchgate gc\`, then validate again.`,
    );
  }
}
