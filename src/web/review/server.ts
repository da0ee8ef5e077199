import { readFileSync } from "node:fs";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { MiddlewareHandler } from "hono";
import { LRUCache } from "lru-cache";
import { PatchgateError, toErrorBody } from "../../base/errors.ts";
import { createApp, listen, type App, type Exchange } from "../http/app.ts";
import { requireBody } from "../http/body.ts";
import { bearerToken, refuseToken } from "../http/guard.ts";
import { isSecret, newSecret } from "../http/secrets.ts";
import type { Engine } from "../../operations/engine.ts";
import { answerApi } from "./api.ts";
import { watch, watchedSchema } from "./watch.ts";
import { spellForPage } from "./wording.ts";

const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self' data:",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  // With no policy allowed, the browser itself refuses to turn any string into markup.
  "require-trusted-types-for 'script'",
  "trusted-types 'none'",
];

const HEADERS = { "content-security-policy": POLICY.join("; "), "cross-origin-opener-policy": "same-origin" };

const ASSETS = [
  ["/", "index.html", "text/html"],
  ["/main.js", "main.js", "text/javascript"],
  ["/main.css", "main.css", "text/css"],
  ["/icon.svg", "icon.svg", "image/svg+xml"],
] as const;

const MAX_BODY_BYTES = 256 * 1024;
const KEEP_REPLY_MS = 10 * 60_000;

/** Who counts as a person on the page. */
interface PageAccess {
  /** Proves a person. Every request that passes it may approve. */
  api: MiddlewareHandler;
  assets: MiddlewareHandler;
  /** Whether the proof of a request that has passed `api` has not been revoked since. */
  stillHolds: (c: Exchange) => boolean;
  /** Names that person in the ledger. */
  channelOf: (c: Exchange) => string;
}

export function addReviewPage(app: App, engine: Engine, access: PageAccess): void {
  for (const [path, file, type] of ASSETS) {
    const body = readFileSync(new URL(`review/${file}`, import.meta.url), "utf8");
    app.get(path, access.assets, (c) =>
      c.body(body, 200, { ...HEADERS, "content-type": `${type}; charset=utf-8` }),
    );
  }
  app.use("/api/*", access.api, requireBody(MAX_BODY_BYTES));
  app.get("/api/watch", (c) =>
    reply(async () => {
      const { data: watched } = watchedSchema.safeParse(parseJson(c.req.query("q") ?? ""));
      const isWanted = (): boolean => !c.env.outgoing.destroyed && access.stillHolds(c);
      return watched && watch(engine, access.channelOf(c), watched, isWanted);
    }).then((answer) => send(c, answer)),
  );
  /** A command that the page sends again, because the answer was lost, is carried out once. */
  const commands = new LRUCache<string, Promise<Reply>>({ max: 200, ttl: KEEP_REPLY_MS });
  app.on(["GET", "POST"], "/api/:name", async (c) => {
    const channel = access.channelOf(c);
    const isCommand = c.req.method === "POST";
    const given = isCommand && c.req.header("idempotency-key");
    const key = given && `${channel} ${given}`;
    const answer =
      (key && commands.get(key)) ||
      reply(async () => {
        const request = isCommand ? { body: parseJson(c.var.body) } : { query: c.req.query("q") ?? "" };
        return answerApi(engine, channel, c.req.param("name"), request);
      });
    if (key) commands.set(key, answer);
    return send(c, await answer);
  });
}

/**
 * Serves the page on loopback, and gives its link. The page's files hold no data and need no token. The token
 * travels in the link's fragment, which no browser sends, and then in a header: a cookie would go to every port.
 */
export async function serveReview(
  engine: Engine,
  port: number | undefined,
  taskId?: string,
): Promise<string> {
  const token = newSecret();
  const app = createApp(engine.db, "review");
  addReviewPage(app, engine, {
    api: async (c, next) => (isSecret(bearerToken(c), token) ? next() : refuseToken(c, bearerToken(c))),
    assets: (_c, next) => next(),
    stillHolds: () => true,
    channelOf: () => "review page",
  });
  const fragment = new URLSearchParams({ token, ...(taskId && { task: taskId }) });
  const bound = await (port === undefined ? listenAsBefore(app, engine.stateDir) : listen(app, port));
  return `http://127.0.0.1:${bound}/#${fragment.toString()}`;
}

/** The port of the last launch, if it is free: only a page there can read what was typed while no server ran. */
async function listenAsBefore(app: App, stateDir: string): Promise<number> {
  const file = join(stateDir, "review-port");
  const last = await readFile(file, "utf8").then(Number, () => 0);
  const port = await listen(app, last).catch(() => listen(app, 0));
  await mkdir(stateDir, { recursive: true, mode: 0o700 });
  await writeFile(file, String(port));
  return port;
}

/** Undefined where there is no such route. */
type Reply = { text: string; status: 200 | 422 | 500 } | undefined;

async function reply(work: () => Promise<object | undefined>): Promise<Reply> {
  try {
    const result = await work();
    return result && { text: spellForPage(result), status: 200 };
  } catch (thrown) {
    const error = toErrorBody(thrown);
    return { text: spellForPage({ error }), status: error.code === "INTERNAL_ERROR" ? 500 : 422 };
  }
}

function send(c: Exchange, answer: Reply): Response | Promise<Response> {
  return answer ? c.body(answer.text, answer.status, { "content-type": "application/json" }) : c.notFound();
}

function parseJson(body: string): unknown {
  try {
    return JSON.parse(body);
  } catch (cause) {
    const message = "The request is wrong: it is not JSON.";
    throw new PatchgateError("INVALID_ARGUMENT", message, "Correct it and try again.", {}, { cause });
  }
}
