/** The ways in which one proposal came from another, with a reviewer's comments, in the workspace `stack`. */
export async function writeReviews({ stage, server, page, ids, keep }) {
  const propose = (name, files, more = {}) => keep(name, server.propose(files, "stack", more));
  const child = (name, parent, files) => propose(name, files, { parent_task_id: ids[parent] });
  const send = async (name, id, more = {}) => {
    const answer = await (await page.send({ name, id, ...more })).json();
    if (answer.error) throw new Error(`${name}: ${answer.error.message}`);
    return answer;
  };
  const write = async (word, name, more = {}) => {
    const { error } = await server.write(word, ids[name], more);
    if (error) throw new Error(`${word} ${name}: ${error.message}`);
  };

  await propose("behind", { "behind.txt": "behind\n" }, { title: "Fall behind" });
  await send("comment", ids.behind, { body: "Follows the rebase", path: "behind.txt", line: 1 });
  await propose("landed", { "landed.txt": "landed\n" });
  await write("APPLY", "landed");
  await write("COMMIT", "landed", { message: "Land" });
  await child("after_landed", "landed", { "landed.txt": "landed\nmore\n" });
  await keep("rebased", server.call("rebase_controlled_patch", { patch_task_id: ids.behind }));
  await child("after_rebased", "rebased", { "behind.txt": "behind\nmore\n" });

  await propose("first", { "chain.txt": "1\n" }, { title: "Grow a chain" });
  await send("comment", ids.first, { body: "Still open", path: "chain.txt", line: 1 });
  const { id } = await send("comment", ids.first, { body: "Settled" });
  await send("resolve_comment", id, { resolved: true });
  await server.validate(await child("second", "first", { "chain.txt": "1\n2\n" }));
  await child("third", "second", { "chain.txt": "1\n2\n3\n" });
  await send("save_draft", ids.third, { key: "message", text: "Half a thought" });
  await child("fork", "first", { "fork.txt": "fork\n" });

  await propose("sent_back", { "back.txt": "back\n" });
  await send("reject", ids.sent_back, { comment: "Try again." });
  await propose("whole", { "wanted.txt": "yes\n", "unwanted.txt": "no\n" });
  await keep("kept", send("keep", ids.whole, { without: [{ path: "unwanted.txt" }] }));
  const refinement = { patch_task_id: ids.kept, executor: "agent", change_request: "More." };
  await server.result(await keep("refined", server.call("refine_controlled_patch", refinement)));
  await propose("on_branch", { "branch.txt": "branch\n" });
  await write("COMMIT", "on_branch", { message: "Aside", branch: "aside" });

  const run = async (name, tool, args) =>
    server.result(await keep(name, server.call(tool, { workspace_id: "stack", ...args })));
  await run("job_proposal", "start_job", { command: "write", propose: true });
  await run("job_failed", "start_job", { command: "fail" });
  await run("command", "run_command", { command: "greet", patch_task_id: ids.third });
  await keep("trial", JSON.parse((await stage.cli(["validate", "--json"], { repo: "stack" })).stdout));

  await propose("in_checkout", { "checkout.txt": "applied\n" });
  await write("APPLY", "in_checkout");
  await child("after_applied", "in_checkout", { "checkout.txt": "applied\nmore\n" });
  stage.write({ "stack/docs/g.txt": "g\nmine\n" });
  await propose("on_snapshot", { "snapshot.txt": "theirs\n" }, { at: "work_tree" });
}
