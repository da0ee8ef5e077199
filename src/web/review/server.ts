import { readFileSync } from "node:fs";
import type { MiddlewareHandler } from "hono";
import { PatchgateError, toErrorBody } from "../../base/errors.ts";
import { hintReplacer } from "../../base/next-step.ts";
import { createApp, listen, type App, type Exchange } from "../http/app.ts";
import { requireBody } from "../http/body.ts";
import { bearerToken, refuseToken } from "../http/guard.ts";
import { isSecret, newSecret } from "../http/secrets.ts";
import type { Engine } from "../../operations/engine.ts";
import { answerApi } from "./api.ts";
import { forPage } from "./wording.ts";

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

/** Who counts as a person on the page. */
interface PageAccess {
  /** Proves a person. Every request that passes it may approve. */
  api: MiddlewareHandler;
  assets: MiddlewareHandler;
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
  app.on(["GET", "POST"], "/api/:name", async (c) => {
    try {
      const request =
        c.req.method === "POST" ? { body: parseJson(c.var.body) } : { query: c.req.query("q") ?? "" };
      const result = await answerApi(engine, access.channelOf(c), c.req.param("name"), request);
      return result ? sendWorded(c, result, 200) : c.notFound();
    } catch (error) {
      const body = toErrorBody(error);
      return sendWorded(c, { error: body }, body.code === "INTERNAL_ERROR" ? 500 : 422);
    }
  });
}

/**
 * Serves the page on loopback, and gives its link. The page's files hold no data and need no token. The token
 * travels in the link's fragment, which no browser sends, and then in a header: a cookie would go to every port.
 */
export async function serveReview(engine: Engine, port: number, taskId?: string): Promise<string> {
  const token = newSecret();
  const app = createApp(engine.db, "review");
  addReviewPage(app, engine, {
    api: async (c, next) => (isSecret(bearerToken(c), token) ? next() : refuseToken(c, bearerToken(c))),
    assets: (_c, next) => next(),
    channelOf: () => "review page",
  });
  const fragment = new URLSearchParams({ token, ...(taskId && { task: taskId }) });
  return `http://127.0.0.1:${await listen(app, port)}/#${fragment.toString()}`;
}

function sendWorded(c: Exchange, result: object, status: 200 | 422 | 500): Response {
  return c.body(JSON.stringify(result, hintReplacer(forPage)), status, {
    "content-type": "application/json",
  });
}

function parseJson(body: string): unknown {
  try {
    return JSON.parse(body);
  } catch (cause) {
    const message = "The request is wrong: it is not JSON.";
    throw new PatchgateError("INVALID_ARGUMENT", message, "Correct it and try again.", {}, { cause });
  }
}
