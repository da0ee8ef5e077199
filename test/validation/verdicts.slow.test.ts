import { describe, expect, test } from "vitest";
import { isAlive } from "../../src/base/process/identity.ts";
import { project, sh } from "./support.ts";

describe.each(["auto", "off"])("with sandbox %s", (mode) => {
  const settings = { sandbox: { sandbox: mode } };

  test("PASS runs every step in order, reports progress and leaves the repository alone", async () => {
    const { repo, run, log } = await project();
    const before = repo.fingerprint();
    const progress = [];
    const children = [];
    const report = await run(
      {
        preparation: [sh("echo made > built", "build")],
        validation: [
          sh("cat built; echo two > /dev/stderr; echo three"),
          sh("git status --short; cat", "git"),
        ],
      },
      {
        ...settings,
        onProgress: ({ current_step, steps }) => progress.push([current_step, steps.length]),
        onChild: (id) => children.push(id),
      },
    );
    expect(report).toMatchObject({ status: "PASS", cleanup: "success" });
    expect(report.steps.map((step) => step.output_tail)).toEqual(["", "made\ntwo\nthree\n", "?? built\n"]);
    expect(progress).toEqual([
      ["build", 0],
      ["check", 1],
      ["git", 2],
    ]);
    expect(children.map(isAlive)).toEqual([false, false, false]);
    expect(log()).toMatch(/==> check: .*\nmade\ntwo\nthree\n<== check: PASS/);
    expect(repo.fingerprint()).toEqual(before);
  });

  test("what a step does to git hides no change, and is gone in the next run", async () => {
    const { repo, run } = await project();
    const before = repo.fingerprint();
    const hide = sh("git config my.key 1; echo x > f.txt; git commit -qam x; git tag v1");
    expect((await run({ validation: [hide, sh("true")] }, settings)).reason).toBe("preflight_failed");
    const redirect = sh(
      `! git config my.key && ! git describe --tags && rm -r .git && echo 'gitdir: /none' > .git`,
    );
    expect((await run({ validation: [redirect, sh("grep b f.txt")] }, settings)).status).toBe("PASS");
    expect((await run(sh("git diff --exit-code HEAD"), settings)).status).toBe("PASS");
    expect(repo.fingerprint()).toEqual(before);
  });

  test.each([1, 127, 137])("exit code %i is FAIL and ends the run", async (code) => {
    const { run } = await project();
    const report = await run({ validation: [sh(`exit ${code}`), sh("true")] }, settings);
    expect(report).toMatchObject({ status: "FAIL", steps: [{ status: "FAIL", exit_code: code }] });
    expect(report.reason).toBeUndefined();
  });

  test.each([
    [["no-such-program"], "spawn_error", /"no-such-program".* was not found/],
    [["npm test"], "spawn_error", /write \["npm","test"\]/],
    [["./plain.sh"], "spawn_error", /not executable/],
    [["./orphan.sh"], "spawn_error", /interpreter/],
    [["sh", "-c", "kill -9 $$"], "signal", /SIGKILL/],
  ])("%j is INCOMPLETE", async (argv, reason, detail) => {
    const { run } = await project({
      "plain.sh": "true\n",
      "orphan.sh": { text: "#!/no/such/shell\n", executable: true },
    });
    const report = await run({ name: "check", argv }, settings);
    expect(report).toMatchObject({ status: "INCOMPLETE", reason, detail: expect.stringMatching(detail) });
    expect(report.steps[0].exit_code).toBeUndefined();
  });
});

test.each(["preparation", "validation"])(
  "a %s step that rewrites a tracked file cannot earn a PASS",
  async (list) => {
    const { run } = await project();
    const profile = { preparation: [], validation: [sh("grep fixed f.txt")] };
    profile[list].unshift(sh("echo fixed > f.txt", "fix"));
    expect(await run(profile)).toMatchObject({
      status: "INCOMPLETE",
      reason: "preflight_failed",
      detail: expect.stringContaining('"fix" changed tracked files ("f.txt")'),
      steps: [{ name: "fix" }],
    });
  },
);

test("a step may write a tracked file anew with the same bytes, or make it executable", async () => {
  const { run } = await project();
  const validation = [sh("cp f.txt new; mv new f.txt; chmod +x f.txt"), sh("touch f.txt")];
  const report = await run({ validation });
  expect([report.status, report.detail]).toEqual(["PASS", undefined]);
});

test("the last step may change tracked files, which the report says", async () => {
  const { run } = await project();
  const report = await run(sh("echo formatted > f.txt"));
  expect(report).toMatchObject({ status: "PASS", detail: expect.stringContaining('"f.txt"') });
});

test("faults around the steps are INCOMPLETE, and keep the steps that ran", async () => {
  const { run, repo } = await project();
  expect(await run(sh("true"), { commit: "1".repeat(40) })).toMatchObject({
    reason: "worktree_creation_failed",
  });
  expect(await run(sh("true"), { logFile: repo.path("f.txt/log") })).toMatchObject({
    reason: "temporary_state_failed",
  });
  const onProgress = ({ steps }) => {
    if (steps.length > 0) throw new Error("broken");
  };
  expect(await run({ validation: [sh("true"), sh("true")] }, { onProgress })).toMatchObject({
    reason: "infrastructure_failed",
    detail: expect.stringContaining("broken. Run `patchgate doctor`"),
    steps: [{ status: "PASS" }],
  });
});

test("a failed cleanup replaces the verdict", async () => {
  const { run } = await project();
  // The worktree cannot be given back once the marker beside its slot is gone.
  const removesMarker = sh('rm "$(dirname "$PWD")".*');
  expect(await run(removesMarker, { sandbox: { sandbox: "off" } })).toMatchObject({
    status: "INCOMPLETE",
    reason: "cleanup_failed",
    cleanup: "failed",
  });
});
