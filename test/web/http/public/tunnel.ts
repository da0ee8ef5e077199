import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { request as requestPlainly } from "node:http";
import { createServer as createHttpsServer, request } from "node:https";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { Readable } from "node:stream";
import { onTestFinished } from "vitest";
import which from "which";
import { until } from "../../../support/gate.ts";
import { lacks } from "../../../support/programs.ts";
import { scratch } from "../../../support/repo.ts";
import { servePublic } from "./support.ts";

const NGINX = which.sync("nginx", { nothrow: true }) ?? "/usr/sbin/nginx";

export const lacksOpenssl = lacks("openssl", "version");
export const lacksTunnel = lacksOpenssl || lacks(NGINX, "-v");

/** A self-signed certificate for loopback. `trust` is the environment in which Node accepts it. */
export function createCertificate() {
  const folder = scratch();
  const [keyFile, certFile] = [join(folder, "key.pem"), join(folder, "cert.pem")];
  const subject = ["-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost,IP:127.0.0.1"];
  const key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes", "-keyout", keyFile];
  execFileSync("openssl", ["req", "-x509", ...key, ...subject, "-days", "2", "-out", certFile], {
    stdio: "pipe",
  });
  return {
    keyFile,
    certFile,
    key: readFileSync(keyFile),
    cert: readFileSync(certFile),
    trust: { NODE_EXTRA_CA_CERTS: certFile },
  };
}

async function listening(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void (server.close(), server.closeAllConnections?.()));
  return server.address().port;
}

/**
 * The built server behind nginx, which ends TLS and otherwise has its defaults, so Host becomes the server's own.
 * nginx listens on a Unix socket behind a relay, since the public port must be known, and held, before either starts.
 */
export async function serveBehindNginx(site, certificate, { args = [], directives = "" }: any = {}) {
  const folder = scratch();
  const socket = join(folder, "s");
  const relay = createServer((outer) => {
    const inner = connect(socket);
    outer.on("error", () => inner.destroy()).pipe(inner);
    inner.on("error", () => outer.destroy()).pipe(outer);
  });
  const origin = `https://localhost:${await listening(relay)}`;
  const server = await servePublic(site, { origin, args, env: certificate.trust });

  const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(
    (name) => `${name}_temp_path ${name};`,
  );
  writeFileSync(
    join(folder, "nginx.conf"),
    `daemon off; master_process off; pid nginx.pid; events {}
    http {
      ${temporary.join(" ")} access_log access.log;
      server {
        listen unix:${socket} ssl;
        ssl_certificate ${certificate.certFile}; ssl_certificate_key ${certificate.keyFile};
        location / {
          proxy_pass ${server.local};
          proxy_http_version 1.1;
          proxy_set_header X-Forwarded-For $proxy_add_x_forwarded_for;
          client_max_body_size 32m;
          ${directives}
        }
      }
    }`,
  );
  const nginx = spawn(NGINX, ["-p", folder, "-c", "nginx.conf", "-e", "error.log"], { stdio: "inherit" });
  const closed = once(nginx, "close");
  onTestFinished(async () => {
    nginx.kill();
    await closed;
  });
  await until(() => existsSync(join(folder, "nginx.pid")) || nginx.exitCode !== null);
  return { ...server, accessLog: () => readFileSync(join(folder, "access.log"), "utf8") };
}

/**
 * The built server behind a tunnel that holds every request for 400 ms and drops one in twenty: by turns its answer,
 * and the request itself. `dropNext` makes the next request the twentieth.
 */
export async function serveBehindBadTunnel(site, { key, cert }) {
  const dropped: string[] = [];
  let count = 0;
  const tunnel = createHttpsServer({ key, cert }, (incoming, outgoing) => {
    const isDropped = ++count % 20 === 0;
    const arrives = !isDropped || dropped.push(`${incoming.method} ${incoming.url!.split("?")[0]}`) % 2 === 1;
    const fail = () => outgoing.headersSent || outgoing.writeHead(502).end("Bad gateway");
    setTimeout(() => {
      if (!arrives) return fail();
      const { method, headers, url } = incoming;
      const sent = requestPlainly(server.local + url, { method, headers, agent: false }, (answer) =>
        isDropped ? fail() : answer.pipe(outgoing.writeHead(answer.statusCode!, answer.headers)),
      );
      outgoing.on("close", () => sent.destroy());
      incoming.pipe(sent.on("error", fail));
    }, 400);
  });
  const server = await servePublic(site, { origin: `https://localhost:${await listening(tunnel)}` });
  return { ...server, dropped, dropNext: () => void (count += 19 - (count % 20)) };
}

/** `fetch` for one origin, trusting its certificate. */
export function tlsFetch(origin, { cert }) {
  return async (input, init?) => {
    const asked = new Request(input, init);
    if (new URL(asked.url).origin !== origin) throw new Error(`${asked.url} is not the server under test.`);
    const body = Buffer.from(await asked.arrayBuffer());
    const { method, signal } = asked;
    const sent = request(asked.url, { method, signal, headers: Object.fromEntries(asked.headers), ca: cert });
    const [answer] = await once(sent.on("error", () => {}).end(body), "response");
    const headers = Object.entries<any>(answer.headers).map(([name, value]) => [name, String(value)]);
    return new Response(Readable.toWeb(answer) as any, { status: answer.statusCode, headers } as any);
  };
}

/** A chat app's own site: its client documents, and the page that a sign-in returns to. */
export async function serveAppSite({ key, cert }) {
  const routes = new Map();
  const asked: string[] = [];
  const port = await listening(
    createHttpsServer({ key, cert }, (incoming, outgoing) => {
      asked.push(incoming.url!);
      const route = routes.get(incoming.url);
      if (typeof route === "function") route(outgoing);
      else outgoing.end(route ? JSON.stringify(route) : "Back in the app");
    }),
  );
  const origin = `https://127.0.0.1:${port}`;
  const publish = (path, fields) => {
    routes.set(path, { client_id: origin + path, ...fields });
    return { client_id: origin + path, redirect_uri: fields.redirect_uris[0] };
  };
  const codeFlow = { grant_types: ["authorization_code", "refresh_token"], response_types: ["code"] };
  return {
    origin,
    routes,
    asked,
    publish,
    chatgpt: publish("/oauth/client.json", {
      ...codeFlow,
      client_name: "ChatGPT",
      client_uri: `${origin}/`,
      logo_uri: `${origin}/logo.png`,
      redirect_uris: [`${origin}/connector_platform_oauth_redirect`],
      token_endpoint_auth_method: "private_key_jwt",
      token_endpoint_auth_methods_supported: ["none", "private_key_jwt"],
      token_endpoint_auth_signing_alg: "RS256",
      jwks_uri: `${origin}/oauth/jwks.json`,
    }),
    claude: publish("/oauth/mcp-oauth-client-metadata", {
      ...codeFlow,
      client_name: "Claude",
      redirect_uris: [`${origin}/api/mcp/auth_callback`],
      grant_types: [...codeFlow.grant_types, "urn:ietf:params:oauth:grant-type:jwt-bearer"],
      token_endpoint_auth_method: "none",
    }),
    claudeCode: publish("/oauth/claude-code-client-metadata", {
      ...codeFlow,
      client_name: "Claude Code",
      redirect_uris: ["http://localhost/callback", "http://127.0.0.1/callback"],
      token_endpoint_auth_method: "none",
    }),
  };
}
