// What a live sandbox does wherever programs run. The programs are `sh`'s, so that any image has them.
import { expect } from "vitest";
import { createRepo } from "../support/repo.ts";
import { openCommands, sh } from "./support.ts";

const FILES = { "f.txt": "a\n", "g.txt": "g\n", ".gitignore": "deps\nout\n" };
// Git and tar remove a file just before they write it.
const WATCH = sh(
  'echo watching; while :; do now=$(cat f.txt 2>/dev/null | grep . || { sleep 0.02; cat f.txt; }); [ "$now" = "$last" ] || echo "saw $now"; last=$now; sleep 0.1; done',
);

export const LIVE_SCENES = {
  async "commands share one install and one worktree, and a watcher sees the next revision"(policy) {
    const preparation = [{ name: "install", argv: sh("mkdir -p deps out; echo installed >> deps/log") }];
    const validation = { preparation, validation: [{ name: "t", argv: ["true"] }] };
    const gate = openCommands(
      { ...policy, validation, commands: { count: ["cat", "deps/log"] } },
      createRepo(FILES),
    );
    const first = await gate.propose({ "f.txt": "one\n" });
    const [watcher, ...both] = await Promise.all([
      gate.start({ argv: WATCH, patch_task_id: first }, "saw one"),
      gate.run({ command: "count", patch_task_id: first }),
      gate.run({ argv: ["cat", "deps/log"], patch_task_id: first }),
    ]);
    expect(both.map(({ output }) => output)).toEqual(["installed\n", "installed\n"]);

    const other = await gate.propose({ "f.txt": "other\n" });
    expect((await gate.run({ argv: ["cat", "f.txt"], patch_task_id: other })).output).toBe("other\n");
    const second = await gate.propose({ "f.txt": "two\n", "new/n.txt": "n\n" }, { parent_task_id: first });
    await gate.printed(watcher, "saw two");
    const edit = await gate.run({
      argv: sh("cat new/n.txt deps/log; echo G > g.txt"),
      patch_task_id: second,
    });
    expect(edit).toMatchObject({ output: "n\ninstalled\n", changed: ["g.txt"] });
    expect((await gate.run({ argv: ["cat", "g.txt"], patch_task_id: second })).output).toBe("g\n");
    expect(await gate.follow(edit, "control_task")).toMatchObject({
      proposal_state: "proposed",
      revision: 3,
    });
    expect((await gate.run({ argv: ["true"], patch_task_id: second, fresh: true })).error.message).toContain(
      watcher,
    );

    await gate.call("control_task", { task_id: watcher, action: "interrupt" });
    expect((await gate.result(watcher, { view: "log" })).output).toMatch(/watching\nsaw one\nsaw two\n$/);
  },

  async "a command's edits are not reset under it by the next, or else its result says so"(policy) {
    const gate = openCommands(policy, createRepo(FILES));
    const edit = (then) => sh(`echo mine > f.txt; echo edited; ${then}; cat f.txt`);
    const next = async () => (await gate.run({ argv: ["cat", "f.txt"] })).output;
    const brief = await gate.start({ argv: edit("sleep 2") }, "edited");
    expect(await next()).toBe("a\n");
    expect(await gate.result(brief)).toMatchObject({
      output: expect.stringMatching(/mine\n$/),
      changed: ["f.txt"],
    });

    const long = await gate.start({ argv: edit("until grep -qsx a f.txt; do sleep 0.1; done") }, "edited");
    expect(await next()).toBe("a\n");
    expect((await gate.result(long)).notes).toEqual([expect.stringContaining("were undone")]);
  },

  async "stopping a command ends all that it started, and nothing else"(policy) {
    const gate = openCommands(policy, createRepo(FILES));
    const ticking = (name) =>
      sh(`mkdir -p out; setsid sh -c 'while :; do echo >> out/${name}; echo tick; sleep 0.05; done' & wait`);
    const [stopped] = [
      await gate.start({ argv: ticking("a") }, "tick"),
      await gate.start({ argv: ticking("b") }, "tick"),
    ];
    await gate.call("control_task", { task_id: stopped, action: "interrupt" });
    const argv = sh(
      "rm out/a out/b; until [ -e out/b ] && [ $(wc -l < out/b) -gt 5 ]; do sleep 0.05; done; ls out",
    );
    expect((await gate.run({ argv })).output).toBe("b\n");
  },

  async "a program takes input line by line, until Ctrl-D"(policy) {
    const gate = openCommands(policy, createRepo(FILES));
    const task_id = await gate.start(
      { argv: sh("echo ready; while read n; do echo $((n * 2)); done; exit 4"), stdin: "open" },
      "ready",
    );
    const send = (instruction) => gate.call("control_task", { task_id, action: "input", instruction });
    const outputs = [(await send("21")).output];
    await gate.printed(task_id, "42");
    const last = await send("4\n\u0004");
    outputs.push(last.output, last.ready ? "" : (await gate.result(task_id)).output);
    expect(outputs.join("")).toMatch(/^(ready\n)?42\n8\n$/);
    expect((await gate.result(task_id)).exit_code).toBe(4);
    expect(
      (await gate.refusal("control_task", { task_id, action: "input", instruction: "1" })).message,
    ).toContain("has ended");
    expect((await gate.run({ argv: ["cat"] })).exit_code).toBe(0);
  },

  async "what a command left can be read, and its images stay"(policy) {
    const gate = openCommands(policy, createRepo(FILES));
    const write = (text) =>
      sh(
        `mkdir -p out; echo ${text} | tee out/report.txt f.txt; printf 'GIF89a\\000${text}' > out/shot.gif; ln -sf /etc/passwd out/link`,
      );
    const read = async ({ task_id }, ...paths) =>
      (await gate.call("read_files", { workspace_id: "app", at: task_id, paths })).files;
    const first = await gate.run({ argv: write("one") });
    expect(first.images).toEqual(["out/shot.gif"]);
    expect(await read(first, "out/report.txt", "f.txt", "g.txt", "out/link")).toMatchObject([
      { text: "one\n" },
      { text: "one\n" },
      { text: "g\n" },
      { error: {} },
    ]);
    await gate.run({ argv: write("second") });
    expect(await read(first, "out/report.txt", "f.txt")).toMatchObject([
      { error: { message: expect.stringContaining("a later command") } },
      { text: "one\n" },
    ]);
    expect((await gate.follow(first, "read_files")).files).toMatchObject([{ kind: "image", size: 10 }]);
  },
};
