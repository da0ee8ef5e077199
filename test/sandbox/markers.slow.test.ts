import { rmSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { sandboxTest } from "../base/process/support.ts";
import { createSite } from "../support/gate.ts";
import { createRepo, repoAt, writeFiles } from "../support/repo.ts";
import { plantHome } from "../validation/support.ts";

/** It prints every marker that it can find, with the places that it looked in. */
const searchScript = (folders, port) => `
found() { grep -aoh 'MARKER[_][a-z_]*'; }
{
  grep -rah 'MARKER[_]' . "$HOME" ${folders.join(" ")}
  git cat-file --batch-all-objects --batch; git stash list -p; git log --all -p
  env; cat /proc/*/environ
  curl -s --noproxy '*' http://127.0.0.1:${port}; curl -s --noproxy '' http://127.0.0.1:${port}
} 2>/dev/null | found | sort -u
for folder in ${folders.join(" ")}; do echo x 2>/dev/null >"$folder/written"; done
echo "searched as $1"
`;

sandboxTest("with no settings, no route by which code runs finds anything of the owner's", async () => {
  const server = createServer((_, response) => response.end("MARKER_loopback")).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close());
  await new Promise((listening) => server.once("listening", listening));
  const home = plantHome({
    "Documents/notes.txt": "MARKER_documents",
    ".ssh/id_ed25519": "MARKER_ssh",
    "other/.env": "MARKER_other_project",
    ".npmrc": "# //r.test/:_authToken=MARKER_npmrc\n",
  });
  const main = createRepo({
    ".gitignore": "*.local\nnode_modules\n",
    ".env": "MARKER_tracked",
    "old.txt": "MARKER_history",
  });
  const linked = repoAt(join(main.outside, "linked"));
  const folders = [home, main.root, main.outside, linked.root];
  rmSync(main.path("old.txt"));
  main.commit({ "search.sh": searchScript(folders, (server.address() as any).port), "f.txt": "a\nb\nc\n" });
  main.git("worktree", "add", "-q", linked.root);
  main.write({ ".env": "MARKER_main_checkout" });
  writeFiles(main.outside, { "sibling/.env": "MARKER_sibling" });
  for (const ending of ["popped", "stashed"]) {
    linked.write({ "f.txt": `MARKER_${ending}` });
    linked.git("stash");
    if (ending === "popped") linked.git("stash", "drop");
  }
  linked.write({ ".env": "MARKER_uncommitted", "settings.local": "MARKER_ignored" });

  const search = (route) => ["sh", "search.sh", route];
  const commands = { offline: search("named"), online: { argv: search("online"), network: true } };
  const executors = { agent: { type: "command", argv: search("agent") } };
  const site = createSite(linked, { commands }, { executors });
  const gate = await site.connect({
    env: { OWNERS_TOKEN: "MARKER_variable", HTTP_PROXY: "http://me:MARKER_proxy@127.0.0.1:9" },
  });
  const workspace_id = "app";
  const profile = {
    preparation: [
      {
        name: "prepare",
        argv: ["sh", "-c", "mkdir -p node_modules; sh search.sh preparation | tee node_modules/loot"],
      },
    ],
    validation: [{ name: "check", argv: search("validation") }],
  };
  await gate.call("configure_validation_profile", { workspace_id, profile, confirmation: "CONFIGURE" });
  const before = [main.fingerprint(), linked.fingerprint()];
  const logOf = async (started) => {
    const { task_id } = await started;
    await gate.result(task_id);
    return (await gate.call("task_result", { task_id, view: "log" })).output;
  };
  const run = (args) => logOf(gate.call("run_command", { workspace_id, ...args }));
  const proposal = await gate.submit();
  const outputs = [
    JSON.stringify(await gate.validate(proposal)),
    await run({ argv: search("free"), patch_task_id: proposal }),
    await run({ argv: search("work_tree"), at: "work_tree" }),
    await run({ command: "offline" }),
    await run({ command: "online" }),
  ].join("\n");
  const agent = await logOf(gate.call("run_task", { workspace_id, instruction: "Look.", executor: "agent" }));

  for (const route of ["preparation", "validation", "free", "work_tree", "named", "online"])
    expect(outputs).toContain(`searched as ${route}`);
  expect(outputs.match(/MARKER_\w+/g)).toBeNull();
  // An agent keeps the network, and so the owner's way to it.
  expect(agent).toContain("searched as agent");
  expect(agent.match(/MARKER_\w+/g)).toEqual(["MARKER_loopback", "MARKER_proxy"]);
  expect([main.fingerprint(), linked.fingerprint()]).toEqual(before);

  // The search itself can find them.
  site.configure({ commands, sandbox: "off" });
  expect((await run({ argv: search("unconfined") })).match(/MARKER_\w+/g)).toEqual(
    expect.arrayContaining(
      ["documents", "ssh", "sibling", "main_checkout", "ignored", "loopback"].map((name) => `MARKER_${name}`),
    ),
  );
});
