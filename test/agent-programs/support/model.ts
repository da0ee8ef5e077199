import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { WIRE_FORMATS } from "./wire.ts";

/**
 * A model on loopback that answers each request with the next step of a script. A step has any of `say`, `run`
 * and `write: [path, content]`, or an HTTP `status`. It can also be a function that gives one, in its own time.
 */
export async function scriptedModel(steps: any[] = []) {
  const requests: string[] = [];
  const headers: any[] = [];
  let count = 0;
  const server = createServer(async (request, response) => {
    const body = await text(request);
    const format = WIRE_FORMATS.find(([path]) => path.test(request.url ?? ""))?.[1];
    if (!format) return void response.writeHead(404).end("{}");
    // Codex tries a WebSocket first with its own provider, and falls back on this answer.
    if (request.method === "GET") return void response.writeHead(426).end();

    // Agents also ask for titles and the like, in requests that offer no tools.
    const aside = !request.url?.endsWith("/responses") && !JSON.parse(body).tools?.length;
    if (!aside) {
      requests.push(body);
      headers.push(request.headers);
    }
    const next = aside
      ? { say: "A title" }
      : (steps.shift() ?? { status: 400, message: "The script has ended." });
    const step = typeof next === "function" ? await next(body) : next;
    if (step.status) {
      const error = { type: "invalid_request_error", code: step.status, message: step.message ?? "Refused." };
      response.writeHead(step.status, { "content-type": "application/json" }).end(JSON.stringify({ error }));
    } else {
      response.writeHead(200, { "content-type": "text/event-stream" }).end(format(step, ++count, body));
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const close = () => server.close().closeAllConnections();
  onTestFinished(close);
  return { url: `http://127.0.0.1:${(server.address() as any).port}`, steps, requests, headers, close };
}

/** A step that the test holds back: `reached` settles when the model is asked for it. */
export function heldStep(step = {}) {
  let arrive, release;
  const reached = new Promise((resolve) => (arrive = resolve));
  const released = new Promise((resolve) => (release = resolve));
  return {
    reached,
    release,
    step: async () => {
      arrive();
      await released;
      return step;
    },
  };
}
