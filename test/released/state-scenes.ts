import { join } from "node:path";
import Database from "libsql";
import { writeReviews } from "./review-scenes.ts";
import { PROFILE } from "./stage.ts";
import { packState } from "./state-archive.ts";

/** Has the newest release, through the interfaces that it has, store one of everything, and ends it as a power cut would. Gives the archive and the tasks' ids. */
export async function writeState(stage) {
  stage.populate();
  stage.commit("by-init", { "package.json": '{ "scripts": { "test": "node --test" } }\n' }, "Add tests");
  const { code } = await stage.cli(["init", "--yes", "--allow-write"], { repo: "by-init" });
  if (code !== 0) throw new Error("init failed.");
  const server = await stage.connect();
  const ids: any = {};
  const keep = async (name, pending) => {
    const answer = await pending;
    if (answer.error) throw new Error(`${name}: ${answer.error.message}`);
    return (ids[name] = answer.task_id);
  };
  const propose = (name, workspace?) =>
    keep(name, server.propose({ [`${name}.txt`]: `${name}\n` }, workspace));
  const start = (name, tool, args) => keep(name, server.call(tool, { workspace_id: "app", ...args }));
  const ask = (name, instruction) => start(name, "run_task", { executor: "agent", instruction });
  const generate = (name, change_request) =>
    start(name, "generate_controlled_patch", { executor: "agent", change_request });

  await propose("stale");
  await server.write("APPLY", await propose("committed"));
  await server.write("COMMIT", ids.committed, { message: "Change" });
  await server.write("APPLY", await propose("reverted"));
  await server.write("REVERT", ids.reverted);
  await server.call("control_task", { task_id: await propose("discarded"), action: "discard" });
  await server.validate(await propose("passed"));
  await server.validate(
    await keep("failed", server.propose({ "f.txt": "bad\n" }, "app", { parent_task_id: ids.passed })),
  );
  await server.result(await generate("generated", "Add a file."));
  await server.result(await generate("crashed", "CRASH"));
  await server.result(await ask("waiting", "QUESTION"));
  await server.result(await ask("accepted", "QUESTION"));
  await server.call("control_task", { task_id: ids.accepted, action: "accept", summary: "Three." });
  await server.result(await start("job", "start_job", { command: "greet" }));

  const project_path = join(stage.folder, "projects/other");
  const { workspace_id } = await server.call("bind_project", { project_path, confirmation: "BIND" });
  await server.call("authorize_workspace_write", { workspace_id, confirmation: "AUTHORIZE" });
  await server.call("configure_validation_profile", {
    workspace_id,
    profile: PROFILE,
    confirmation: "CONFIGURE",
  });
  const edits = [{ path: "f.txt", content: "applied\n" }];
  const base_head = stage.head("projects/other");
  await server.write(
    "APPLY",
    await start("applied", "submit_controlled_patch", { workspace_id, base_head, edits }),
  );

  const page = await stage.review();
  for (const answer of ["pending", "approved", "rejected"]) {
    const { error } = await server.write("APPLY", await propose(answer, "gated"));
    const comment = answer === "rejected" ? "Not this." : undefined;
    if (answer !== "pending")
      await page.send({ name: "answer", id: error.details.request_id, answer, comment });
  }

  await writeReviews({ stage, server, page, ids, keep });

  // Eight runs take every place, so the ninth is queued.
  await keep("validating", server.propose({ "f.txt": "linger\n" }));
  await server.call("validate_controlled_patch", { patch_task_id: ids.validating, wait_seconds: 0 });
  await server.started(ids.validating);
  await server.started(await generate("generating", "LINGER"));
  const jobs: string[] = [];
  for (let n = 0; n < 6; n++) jobs.push(await start("running", "start_job", { command: "linger" }));
  await Promise.all(jobs.map(server.started));
  await start("queued", "start_job", { command: "greet" });

  await keep(
    "interrupted",
    server.propose({ "f.txt": "half\n", "docs/g.txt": "half\n", "new/n.txt": "half\n" }),
  );
  const fault = {
    root: join(stage.folder, "app"),
    marker: join(stage.folder, "home/fault"),
    match: "^rename ",
    nth: 2,
    effect: "SIGKILL",
  };
  const preload = new URL("../support/faults.mjs", import.meta.url).href;
  const victim = await stage.connect({ NODE_OPTIONS: `--import ${preload}`, FAULT: JSON.stringify(fault) });
  await victim.write("APPLY", ids.interrupted).catch(() => "The server was killed.");

  const db = new Database(join(stage.folder, "state/patchgate.db"));
  const unfinished: any[] = db
    .prepare("SELECT * FROM runs WHERE state IN ('queued', 'running') ORDER BY seq DESC")
    .all();
  for (const { runner, children } of unfinished) {
    process.kill(Number.parseInt(runner), "SIGKILL");
    for (const child of JSON.parse(children)) process.kill(-Number.parseInt(child), "SIGKILL");
  }
  await stage.close();
  return { ids, ...packState(stage.folder, db) };
}
