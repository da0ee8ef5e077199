import { spawn } from "node:child_process";
import { once } from "node:events";
import { request as httpRequest } from "node:http";
import { text } from "node:stream/consumers";
import * as v2 from "@modelcontextprotocol/client";
import * as v2Stdio from "@modelcontextprotocol/client/stdio";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { onTestFinished } from "vitest";
import { answerApproval } from "../../src/changes/approvals/answers.ts";
import { ledger } from "../../src/base/db/ledger.ts";
import { PROGRAM, toolCalls, until } from "../support/gate.ts";

export const TOKEN = "a-token-for-tests-0123456789";
export const HUMAN = { approval: "human" };
export const APPROVE = { action: "accept", content: { decision: "approve" } };

export const SDKS = ["v1", "v2 on 2025-11-25", "v2 on 2026-07-28"];

/** Starts the built program, and ends it with the test. */
export function start(site, args, env = {}) {
  const child = spawn(process.execPath, [PROGRAM, ...args], { cwd: site.home, env: { ...site.env, ...env } });
  const output = { stdout: "", stderr: "" };
  child.stdout.on("data", (chunk) => (output.stdout += chunk));
  child.stderr.on("data", (chunk) => (output.stderr += chunk));
  const closed = once(child, "close");
  onTestFinished(async () => {
    child.kill();
    await closed;
  });
  return { child, output, closed };
}

export async function serveHttp(site, args: string[] = [], env: any = { PATCHGATE_HTTP_TOKEN: TOKEN }) {
  const { child, output } = start(site, ["serve", "--http", "0", ...args], env);
  await until(() => /token/.test(output.stderr) || child.exitCode !== null);
  const url = /http:\S+/.exec(output.stderr)?.[0];
  if (!url) throw new Error(output.stderr);
  return { url, output };
}

/** A real client named `host`, over HTTP if `url` is given. `onDialog` gives it the elicitation capability. */
export async function connect(site, sdk, { url, token = TOKEN, onDialog, elicitation = {} }: any = {}) {
  const info = { name: "host", version: "1" };
  const capabilities = onDialog ? { elicitation } : {};
  const stdio = { command: process.execPath, args: [PROGRAM, "serve"], env: site.env };
  const http = { requestInit: { headers: token ? { authorization: `Bearer ${token}` } : {} } };
  const handler = ({ params }, extra) => onDialog(params, extra.signal ?? extra.mcpReq.signal);
  let client;
  let transport;
  if (sdk === "v1") {
    client = new Client(info, { capabilities });
    if (onDialog) client.setRequestHandler(ElicitRequestSchema, handler);
    transport = url ? new StreamableHTTPClientTransport(new URL(url), http) : new StdioClientTransport(stdio);
  } else {
    const versionNegotiation = sdk.includes("2026") ? { mode: { pin: "2026-07-28" } } : undefined;
    client = new v2.Client(info, { capabilities, versionNegotiation });
    if (onDialog) client.setRequestHandler("elicitation/create", handler);
    transport = url
      ? new v2.StreamableHTTPClientTransport(new URL(url), http)
      : new v2Stdio.StdioClientTransport(stdio);
  }
  onTestFinished(() => client.close());
  await client.connect(transport);
  const callWith = (params, options) =>
    sdk === "v1" ? client.callTool(params, undefined, options) : client.callTool(params, options);
  return { ...toolCalls(client, site.repo), client, callWith };
}

/** One HTTP exchange, with any headers: `fetch` would not let a test set Host. */
export async function send(url, { method = "POST", headers = {}, body }: any = {}) {
  const all = {
    authorization: `Bearer ${TOKEN}`,
    "content-type": "application/json",
    accept: "application/json, text/event-stream",
    ...headers,
  };
  const request = httpRequest(url, {
    method,
    headers: Object.fromEntries(Object.entries(all).filter(([, value]) => value)),
  });
  request.end(typeof body === "string" || Buffer.isBuffer(body) ? body : JSON.stringify(body));
  const [response] = await once(request, "response");
  const answer = await text(response);
  const json = /^data: (.*)$/m.exec(answer)?.[1] ?? answer;
  return { status: response.statusCode, headers: response.headers, json: json && JSON.parse(json) };
}

export const INITIALIZE = {
  jsonrpc: "2.0",
  id: 0,
  method: "initialize",
  params: { protocolVersion: "2025-11-25", capabilities: {}, clientInfo: { name: "raw", version: "1" } },
};

export function entries(site) {
  return ledger.all(site.db, "ORDER BY seq");
}

/** Answers as another interface would. */
export function answer(site, id, decision: any = "approved", comment?) {
  return answerApproval({ db: site.db } as any, id, decision, "review page", comment);
}
