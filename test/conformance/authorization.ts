// The suite's scenarios for an authorization server. They run through nginx, against what run.mjs has built.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { createCertificate, serveBehindNginx } from "../web/http/public/tunnel.ts";
import { createSite, until } from "../support/gate.ts";
import { scratch } from "../support/repo.ts";

const SUITE = join(import.meta.dirname, "node_modules/@modelcontextprotocol/conformance/dist/index.js");
const PRELOAD = new URL("node20.mjs", import.meta.url).href;

async function freePort() {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as any;
  await once(server.close(), "close");
  return port;
}

test.each(["2025-11-25", "2026-07-28"])("the authorization scenarios of %s pass", async (revision) => {
  const certificate = createCertificate();
  const server = await serveBehindNginx(createSite(), certificate);
  const { client_id } = await server.register({ redirect_uris: ["http://127.0.0.1/callback"] });
  const owner = await server.pairedBrowser();
  const [results, port] = [scratch(), await freePort()];

  const options = {
    url: server.origin,
    "client-id": client_id,
    resource: `${server.origin}/mcp`,
    port,
    "spec-version": revision,
    "output-dir": results,
  };
  const args = Object.entries(options).map(([name, value]) => `--${name}=${value}`);
  const suite = spawn(process.execPath, ["--import", PRELOAD, SUITE, "authorization", ...args], {
    env: { ...process.env, ...certificate.trust },
  });
  onTestFinished(() => void suite.kill());
  const closed = once(suite, "close");
  let output = "";
  for (const stream of [suite.stdout, suite.stderr]) stream.on("data", (chunk) => (output += chunk));

  // The suite waits for a person to open its address and consent.
  await until(() => output.includes("Callback server started") || suite.exitCode !== null);
  const address = /\S+\/oauth\/authorize\?\S+/.exec(output)?.[0];
  expect(address, output).toBeDefined();
  await fetch(`http://127.0.0.1:${port}/callback?${await owner.consent(address)}`);
  expect((await closed)[0], output).toBe(0);

  const checks = readdirSync(results).flatMap((name) =>
    JSON.parse(readFileSync(join(results, name, "checks.json"), "utf8")),
  );
  expect(Object.fromEntries(checks.map(({ id, status }) => [id, status]))).toEqual({
    "authorization-server-metadata": "SUCCESS",
    "authorization-server-metadata-cimd": "SUCCESS",
    "authorization-code-grant": "SUCCESS",
  });
});
