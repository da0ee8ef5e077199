import { once } from "node:events";
import { createServer } from "node:http";
import { onTestFinished } from "vitest";

/** As the public registries serve their archives. */
const IMMUTABLE = { "cache-control": "public, immutable, max-age=31557600", etag: '"1"' };

/**
 * The owner's proxy, and behind it every host under `.test`, all on the loopback. `files` are served by `host/path`, so
 * nothing reaches a host but through the proxy. `requests` lists what was asked for. With `outage`, every answer has that
 * status, or is `cut`.
 */
export async function ownersProxy(files = {}) {
  const requests = [];
  const state: { outage?: number | "cut" } = {};
  const serve = (request, response) => {
    const { hostname, pathname } = new URL(request.url, `http://${request.headers.host}`);
    const file = files[hostname + pathname];
    requests.push(hostname + pathname);
    if (state.outage === "cut") return void request.socket.destroy();
    if (state.outage) return void response.writeHead(state.outage).end();
    const type = /\.(t?gz|whl|zip|crate|pom)$|download$/.test(pathname)
      ? "application/octet-stream"
      : pathname.endsWith("/")
        ? "text/html"
        : "application/json";
    response
      .writeHead(file === undefined ? 404 : 200, {
        "content-type": type,
        ...(type === "application/octet-stream" && IMMUTABLE),
      })
      .end(file);
  };
  const server = createServer(serve).listen(0, "127.0.0.1");
  server.on("connect", (_, socket) => {
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    server.emit("connection", socket);
  });
  await once(server, "listening");
  onTestFinished(() => (server.closeAllConnections(), void server.close()));
  const { port } = server.address() as any;
  return Object.assign(state, { url: `http://127.0.0.1:${port}`, port, requests });
}
