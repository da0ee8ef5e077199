import { once } from "node:events";
import { createServer } from "node:http";
import { onTestFinished } from "vitest";

/**
 * The owner's proxy, and behind it every host under `.test`, all on the loopback. `files` are served by `host/path`, so
 * nothing reaches a host but through the proxy. `requests` lists what was asked for.
 */
export async function ownersProxy(files = {}) {
  const requests = [];
  const serve = (request, response) => {
    const { hostname, pathname } = new URL(request.url, `http://${request.headers.host}`);
    const file = files[hostname + pathname];
    requests.push(hostname + pathname);
    const type = /\.(t?gz|whl|zip|crate|pom)$|download$/.test(pathname)
      ? "application/octet-stream"
      : pathname.endsWith("/")
        ? "text/html"
        : "application/json";
    response.writeHead(file === undefined ? 404 : 200, { "content-type": type }).end(file);
  };
  const server = createServer(serve).listen(0, "127.0.0.1");
  server.on("connect", (_, socket) => {
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    server.emit("connection", socket);
  });
  await once(server, "listening");
  onTestFinished(() => (server.closeAllConnections(), void server.close()));
  const { port } = server.address() as any;
  return { url: `http://127.0.0.1:${port}`, port, requests };
}
