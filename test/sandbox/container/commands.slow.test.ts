import { existsSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { LIVE_SCENES } from "../../commands/live.ts";
import { IMAGES, lacksEngine } from "./engine.ts";
import { openContained, profile, sh, useEngine } from "./support.ts";
import { applyApproved } from "../../changes/writes/steps-support.ts";

const SETUPS = [
  { engine: "podman", image: IMAGES.gnu },
  { engine: "docker", image: IMAGES.busybox },
];

describe.skipIf(lacksEngine)("commands in a container", { timeout: 300_000 }, () => {
  const engine = useEngine();

  test.each(Object.keys(LIVE_SCENES).flatMap((name) => SETUPS.map((container) => ({ name, container }))))(
    "$container.image: $name",
    ({ name, container }) => LIVE_SCENES[name]({ container }),
  );

  test.each(SETUPS)("$engine, $image: a program's end is told exactly", async (container) => {
    const gate = openContained({ "plain.sh": "echo\n" }, { container: { ...container, memory_mb: 32 } });
    const word = `it's "$HOME" \\ \`x\`\n\u00e9\u00c1\u3088`;
    expect(
      await gate.command({ argv: [...sh('printf %s "$1" >/dev/stderr; exit 3'), "sh", word] }),
    ).toMatchObject({
      exit_code: 3,
      output: expect.stringContaining(word),
      sandboxed: true,
    });
    const end = async (argv) => JSON.stringify(await gate.command({ argv }));
    expect(await end(["absent"])).toContain("is not in the container");
    expect(await end(["./plain.sh"])).toContain("is not executable");
    expect(await end(sh("kill -INT $$"))).toContain("SIGINT");
    expect(await gate.sh("trap '' TERM; kill 0; exit 4")).toMatchObject({ exit_code: 4 });
    // The program itself survives its child, and even reports success.
    const starved = await gate.sh("(echo 1000 >/proc/self/oom_score_adj; exec tail /dev/zero); exit 0");
    expect(JSON.stringify(starved)).toMatch(/out_of_memory.*32 MiB/);
    expect(starved.exit_code).toBeUndefined();
    expect(await gate.sh("echo well")).toMatchObject({ exit_code: 0, output: "well\n" });
    expect(engine.containers()).toHaveLength(1);
  });

  test.each(SETUPS)("$engine, $image: it sees the worktree, and nothing else", async (container) => {
    vi.stubEnv("OWNERS_VARIABLE", "private");
    onTestFinished(() => void vi.stubEnv("OWNERS_VARIABLE", undefined));
    const look = sh("cut -f 2 /proc/net/route | grep -c 00000000");
    const gate = openContained(
      { ".env": "protected\n" },
      {
        container: { ...container, cpus: 0.5 },
        commands: { offline: look, online: { argv: look, network: true } },
        sandbox_allow: { env: ["GREETING=a 'b'"], network: true },
      },
    );
    const { output } = await gate.sh(`grep -E 'Cap(Eff|Bnd)|NoNewPrivs' /proc/self/status
      for path in ${gate.repo.root} ${gate.stateDir} .env; do [ -e $path ] && echo found $path; done
      touch /bin/new 2>/dev/null && echo wrote; git log -p 2>/dev/null | grep protected
      echo "$OWNERS_VARIABLE|$GREETING|$CI"`);
    expect(output).toMatch(/^CapEff:\t0+\nCapBnd:\t0+\nNoNewPrivs:\t1\n\|a 'b'\|true\n$/);
    const [{ Mounts, HostConfig }] = JSON.parse(engine.podman("inspect", engine.containers()[0]));
    expect(Mounts.map(({ Type, Destination }) => [Type, Destination])).toEqual([["volume", "/patchgate"]]);
    expect(HostConfig).toMatchObject({ NetworkMode: "none", PidsLimit: 4096, CpuQuota: 50_000 });
    expect((await gate.command({ command: "offline" })).output).toBe("0\n");
    expect((await gate.command({ command: "online" })).output).toBe("1\n");
    expect(engine.containers()).toHaveLength(2);
  });

  test.each(SETUPS)(
    "$engine, $image: between commands, only ignored and prepared files stay",
    async (container) => {
      const gate = openContained(
        { ".gitignore": "build/\n*.o\n", "src/a.txt": "a\n", "src/b.txt": "b\n", "lock.txt": "1\n" },
        { container, validation: profile(["true"], ["mkdir -p deps; cat lock.txt >>deps/log"]) },
      );
      const state = async (extra?) =>
        (
          await gate.sh(
            "find . -name .git -prune -o -type f -print | sort | xargs grep ^ | grep -v gitignore",
            extra,
          )
        ).output;
      await gate.sh(`mkdir -p build new/deep .cache; echo o >build/x; echo o >new/x.o; echo n >new/deep/n
      echo '*' >.cache/.gitignore; echo c >.cache/c; echo changed >f.txt
      mv src moved; ln -s moved src; chmod 500 new/deep; setsid sleep 600 &`);
      const kept = "./.cache/c:c\n./build/x:o\n./deps/log:1\n";
      const rest = "./lock.txt:1\n./new/x.o:o\n./src/a.txt:a\n./src/b.txt:b\n";
      expect(await state()).toBe(`${kept}./f.txt:a\n./f.txt:b\n./f.txt:c\n${rest}`);
      // Preparation has one of its own, with a network, on the same volume.
      const names = engine.containers().sort();
      expect(
        (await gate.sh("grep -l '60[0]' /proc/[0-9]*/cmdline | xargs -r grep -L patchgate")).output,
      ).toBe("");

      // What did not change keeps its time, which is what an incremental build goes by.
      const patch_task_id = await gate.propose({ "src/b.txt": "B\n" });
      // BusyBox's find compares whole seconds.
      expect((await gate.sh("touch build/x; sleep 1")).exit_code).toBe(0);
      expect((await gate.sh("find src -type f -newer build/x", { patch_task_id })).output).toBe(
        "src/b.txt\n",
      );
      const locked = {
        patch_task_id: await gate.propose({ "lock.txt": "2\n" }, { parent_task_id: patch_task_id }),
      };
      expect(await state(locked)).toContain("./deps/log:1\n./deps/log:2\n");
      await gate.sh("rm -r deps", locked);
      expect(await state(locked)).toContain(kept.replace("log:1", "log:2"));
      expect(engine.containers().sort()).toEqual(names);

      for (const name of names.toReversed()) engine.podman("rm", "--force", "--volumes", name);
      expect(await state(locked)).toMatch(/\.\/deps\/log:2\n\.\/f.txt/);
      const [second] = engine.containers();
      await gate.sh("true", { ...locked, fresh: true });
      expect(engine.containers()).not.toContain(second);
      expect([engine.containers().length, engine.volumes().length]).toEqual([2, 1]);
    },
  );

  test.each(SETUPS)("$engine, $image: `propose` brings files back through the policy", async (container) => {
    const long = `${"folder/".repeat(20)}caf\u00e9 [1].txt`;
    const gate = openContained(
      { ".gitignore": "*.o\n", "gone.txt": "x\n", "-mode.txt": "x\n", [long]: "old\n", "odd\nname": "x\n" },
      { container, validation: profile(["true"], ["echo made >prepared.txt"]) },
    );
    const before = gate.repo.fingerprint();
    const outside = join(gate.home, "outside");
    const { task_id, notes, left_out } = await gate.sh(
      `echo new >>'${long}'; cp -p f.txt t; printf 'a\\nB\\nc\\n' >f.txt; touch -r t f.txt; rm t gone.txt
      mkdir -p new/deep; echo n >new/deep/n.txt; ln new/deep/n.txt new/twin.txt; echo o >new/x.o; mkfifo pipe
      chmod +x ./-mode.txt; ln -s ${outside} link; printf 'a\\0b' >binary; echo x >'back\\slash'`,
      { propose: true },
    );
    expect(notes.join()).toContain("Left in the container");
    expect(left_out.map(({ path }) => path).sort()).toEqual(["binary", "link"]);
    expect([gate.repo.fingerprint(), existsSync(outside)]).toEqual([before, false]);
    await applyApproved(gate, task_id);
    expect(gate.repo.git("status", "--porcelain", "-uall").split("\n")).toHaveLength(6);
    expect(["f.txt", long, "new/deep/n.txt", "new/twin.txt"].map((path) => gate.repo.read(path))).toEqual([
      "a\nB\nc\n",
      "old\nnew\n",
      "n\n",
      "n\n",
    ]);
  });

  test("git works on the copy, which has the tree's links and modes", async () => {
    const gate = openContained({ ".gitignore": "*.o\n", "run.sh": "#!/bin/sh\necho ran\n" });
    symlinkSync("f.txt", join(gate.repo.root, "link"));
    gate.repo.git("add", "link");
    gate.repo.git("update-index", "--chmod=+x", "run.sh");
    gate.repo.git("commit", "-m", "More");
    const tree = gate.repo.git("rev-parse", "HEAD^{tree}");
    const look = "git status --porcelain; git rev-parse HEAD^{tree}; readlink link; ./run.sh";
    expect((await gate.sh(`${look}; echo x >f.txt; git commit -qam x`)).output).toBe(`${tree}\nf.txt\nran\n`);
    expect((await gate.sh(`${look}; rm -rf .git`)).output).toBe(`${tree}\nf.txt\nran\n`);
    const patch_task_id = await gate.submit();
    expect((await gate.sh("git status --porcelain; git show HEAD:f.txt", { patch_task_id })).output).toBe(
      "a\nB\nc\n",
    );
  });

  test("a job's output is live and whole, and stopping it keeps the container", async () => {
    const gate = openContained(
      {},
      { commands: { train: sh("trap '' TERM; seq 200000; echo epoch; sleep 600") } },
    );
    const { task_id } = await gate.call("run_command", {
      workspace_id: "app",
      command: "train",
      wait_seconds: 0,
    });
    const progress = async () =>
      (await gate.call("task_result", { task_id, wait_seconds: 0, view: "log" })).progress;
    await expect.poll(progress, { timeout: 60_000 }).toBe("epoch");
    const names = engine.containers();
    await gate.call("control_task", { task_id, action: "interrupt" });
    expect((await gate.result(task_id)).error.code).toBe("TASK_INTERRUPTED");
    expect(engine.containers()).toEqual(names);
    expect(engine.podman("top", names[0], "args")).not.toContain("sleep 600");
  });
});
