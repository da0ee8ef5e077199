import { expect, test } from "vitest";
import { MAX_MESSAGE_BYTES } from "../../src/base/limits.ts";
import { createSite, EDIT, nodeProfile, openGate, until } from "../support/gate.ts";
import { createRepo } from "../support/repo.ts";
import { INITIALIZE, send, serveHttp, start } from "./support.ts";

function rawServer(site) {
  const server = start(site, ["serve"]);
  const messages = () =>
    server.output.stdout
      .split("\n")
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  const exchange = async (message) => {
    server.child.stdin.write(`${JSON.stringify(message)}\n`);
    await until(() => messages().some(({ id }) => id === message.id));
    return messages().find(({ id }) => id === message.id).result;
  };
  return { ...server, messages, exchange };
}

const calling = (id, name, args) => ({
  jsonrpc: "2.0",
  id,
  method: "tools/call",
  params: { name, arguments: args },
});

test("a real client's oversized message is refused, and the connection lives on", async () => {
  const gate = await openGate();
  expect((await gate.refusedSubmit("x".repeat(MAX_MESSAGE_BYTES))).code).toBe("LIMIT_EXCEEDED");
  expect(await gate.submit()).toBeTruthy();
});

test("the refusal finds the request's own id at either end, whatever the arguments hold", async () => {
  const { exchange, messages } = rawServer(createSite());
  await exchange(INITIALIZE);
  const { params } = calling(0, "submit_controlled_patch", {
    id: 7,
    diff: "x".repeat(MAX_MESSAGE_BYTES),
    last: { id: 8 },
  });
  for (const message of [
    { id: "first", jsonrpc: "2.0", method: "tools/call", params },
    { params, id: 5, method: "tools/call", jsonrpc: "2.0" },
  ]) {
    expect((await exchange(message)).content[0].text).toContain("LIMIT_EXCEEDED");
  }
  expect(messages().map(({ id }) => id)).toEqual([0, "first", 5]);
});

const STATELESS = {
  "io.modelcontextprotocol/protocolVersion": "2026-07-28",
  "io.modelcontextprotocol/clientInfo": { name: "newer", version: "1" },
  "io.modelcontextprotocol/clientCapabilities": {},
};
const stateless = (request) => ({ ...request, params: { ...request.params, _meta: STATELESS } });

test.each(["older", "newer"])(
  "one process serves both revisions when the %s caller comes first",
  async (first) => {
    const { child, exchange } = rawServer(createSite());
    const older = async () => expect((await exchange(INITIALIZE)).protocolVersion).toBe("2025-11-25");
    const newer = async () =>
      expect((await exchange(stateless(calling("a", "list_tasks", {})))).resultType).toBe("complete");
    child.stdin.write('{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":99}}\n');
    for (const caller of first === "older" ? [older, newer] : [newer, older]) await caller();

    const discovered = await exchange(stateless({ jsonrpc: "2.0", id: "b", method: "server/discover" }));
    expect(discovered.supportedVersions).toContain("2026-07-28");
    const [inSession, without] = await Promise.all([
      exchange(calling(1, "list_tasks", {})),
      exchange(stateless(calling("c", "list_tasks", {}))),
    ]);
    expect(inSession).toEqual({ content: without.content, structuredContent: { tasks: [] } });
    expect(without.resultType).toBe("complete");
  },
);

/** Each with the id and the code of its answer over stdio. */
const MALFORMED = [
  ["not json", null, -32_700],
  ['{"jsonrpc":"2.0","id":"cut","method":"tools/call","params":{"name":', "cut", -32_700],
  [Buffer.from('{"jsonrpc":"2.0","id":1,"method":"ping","params":{"a":"\xe9"}}', "latin1"), 1, -32_700],
  ["[]", null, -32_600],
  ['{"id":2,"method":"ping"}', 2, -32_600],
  ['{"jsonrpc":"2.0","id":null,"method":"ping"}', null, -32_600],
  ['{"jsonrpc":"2.0","id":3,"method":"tools/list","params":null}', 3, -32_600],
  ['{"jsonrpc":"2.0","id":4,"method":"tools/list","params":{"_meta":{"progressToken":null}}}', 4, -32_600],
  ['{"jsonrpc":"2.0","id":5}', 5, -32_600],
  ['{"jsonrpc":"2.0","id":6,"method":"tools/call"}', 6, -32_602],
];

test("a malformed request gets an error over stdio, and a malformed response none", async () => {
  const { child, exchange, messages } = rawServer(createSite());
  await exchange(INITIALIZE);
  child.stdin.write('{"id":7,"result":null}\n');
  for (const [line] of MALFORMED) child.stdin.write(Buffer.concat([Buffer.from(line), Buffer.from("\n")]));
  await until(() => messages().some(({ id }) => id === 6));
  expect(
    messages()
      .slice(1)
      .map(({ id, error }) => [id, error.code]),
  ).toEqual(MALFORMED.map(([, ...answer]) => answer));
  expect(await exchange({ jsonrpc: "2.0", id: 8, method: "ping" })).toEqual({});
});

test("a malformed request gets an error over HTTP too", async () => {
  const { url } = await serveHttp(createSite());
  const headers = { "mcp-session-id": (await send(url, { body: INITIALIZE })).headers["mcp-session-id"] };
  for (const [body, , code] of MALFORMED) {
    expect((await send(url, { headers, body })).json.error.code, String(body)).toBe(code);
  }
});

test("the server ends when its client stops reading", async () => {
  const { child, closed, exchange } = rawServer(createSite());
  await exchange(INITIALIZE);
  child.stdout.destroy();
  child.stdin.write('{"jsonrpc":"2.0","id":1,"method":"ping"}\n');
  expect(await closed).toEqual([0, null]);
});

test("stdout carries only the protocol, and the server ends with its input", async () => {
  const repo = createRepo();
  const site = createSite(repo);
  const validation = nodeProfile("console.log('noise'); console.error('noise')");
  const hook = { text: "#!/bin/sh\necho noise\n", executable: true };
  repo.write({ ".git/hooks/pre-commit": hook, ".git/hooks/post-commit": hook });
  const workspaces = [
    { id: "app", root: repo.root, allow_write: true, commit_hooks: true, validation },
    { id: "gone", root: `${repo.root}-gone` },
  ];
  site.configure({}, { workspaces });
  const { child, closed, output, exchange, messages } = rawServer(site);
  child.stdin.write("\r\n\n");
  await exchange(INITIALIZE);
  const call = async (id, name, args) => (await exchange(calling(id, name, args))).structuredContent;
  const { task_id } = await call(1, "submit_controlled_patch", {
    workspace_id: "app",
    base_head: repo.head(),
    diff: EDIT,
  });
  const patch = { patch_task_id: task_id };
  expect((await call(2, "validate_controlled_patch", { ...patch, wait_seconds: 50 })).status).toBe("PASS");
  await call(3, "apply_controlled_patch", { ...patch, confirmation: "APPLY" });
  expect(
    (await call(4, "commit_controlled_patch", { ...patch, message: "B", confirmation: "COMMIT" })).hooks_ran,
  ).toBe(true);

  child.stdin.end();
  expect(await closed).toEqual([0, null]);
  expect(output.stdout.endsWith("}\n")).toBe(true);
  expect(messages().map(({ jsonrpc, id }) => `${jsonrpc} ${id}`)).toEqual(
    [0, 1, 2, 3, 4].map((id) => `2.0 ${id}`),
  );
  expect(output.stderr).toContain("does not exist");
});
