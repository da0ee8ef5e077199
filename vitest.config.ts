import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

const SLOW = "test/**/*.slow.test.ts";
/**
 * The slow tests that `.ci/run` leaves to `.ci/full`. It keeps those of crashes, races, verdicts, the
 * sandbox, the page in Chromium, and who may get in.
 */
const EXTENDED = [
  "agents/executors/*",
  "agents/supervision/{repair-loop,run-task,terminal}",
  "changes/approvals/conversation",
  "changes/proposals/stack-games",
  "changes/writes/{follow-ups,kill-variants,pruning,repository-kinds,signing,steps-and-owner}",
  "cli/*",
  "cli/setup/{doctor,init,proposed-*}",
  "commands/background",
  "e2e/{cases,day,paging,round-trip}",
  "mcp/{approval-queue,elicitation,stdio}",
  "operations/**/*",
  "package-managers/*",
  "patch/*",
  "runs/spare",
  "sandbox/container/*",
  "sandbox/jvm",
  "validation/checks/{findings,runners}",
  "validation/{differential,installers,projects,services,stopping}",
  "web/http/clients",
  "web/http/public/{bad-tunnel,commands,documents,limits,phone,tokens}",
  "web/review/{card,display,firefox,inbox,log,outcomes}",
  "worktree/submodules",
].map((files) => `test/${files}.slow.test.ts`);
/** These replace modules, so each needs a process of its own. The others load the source once for each worker. */
const MOCKING = "test/**/*.mocked.test.ts";
const WINDOWS = "test/windows/**/*.test.ts";
const ELSEWHERE = [WINDOWS, "test/agent-programs/**", "**/node_modules/**"];

export default defineConfig({
  test: {
    globalSetup: ["test/support/build.ts", "test/support/path.ts"],
    // One more than there are cores, since tests often wait for a timer, a disk or a browser.
    maxWorkers: availableParallelism() + 1,
    projects: [
      {
        name: "everyday",
        include: ["test/**/*.test.ts"],
        exclude: [SLOW, MOCKING, ...ELSEWHERE],
        isolate: false,
      },
      { name: "everyday-mocked", include: [MOCKING], exclude: ELSEWHERE },
      { name: "slow", include: [SLOW], exclude: [...EXTENDED, ...ELSEWHERE], isolate: false },
      { name: "extended", include: EXTENDED, exclude: ELSEWHERE, isolate: false },
      ...(process.platform === "win32" ? [{ name: "windows", include: [WINDOWS], isolate: false }] : []),
    ].map((project) => ({
      test: {
        ...project,
        setupFiles: ["test/support/isolate.ts"],
        experimental: { fsModuleCache: true },
        // Deadlines only catch a hang. No test asserts on speed.
        testTimeout: project.name === "windows" ? 600_000 : 120_000,
        hookTimeout: 120_000,
      },
    })),
  },
});
