import type * as z from "zod";
import { messageOf, rootCause } from "../../../base/errors.ts";
import { clip } from "../../../base/text.ts";

const TIMEOUT_MS = 10_000;
const MAX_REDIRECTS = 5;

interface Visit {
  method?: string;
  headers?: Record<string, string>;
  body?: string | URLSearchParams;
}

interface Answer {
  url: URL;
  status: number;
  headers: Headers;
  text: string;
}

/** A browser without a screen. It keeps cookies, and sends nothing to any origin but its own. */
export class Visitor {
  readonly origin: string;
  readonly cookies = new Map<string, string>();

  constructor(origin: string) {
    this.origin = origin;
  }

  /** Follows redirects within the origin, and throws unless the last answer has the `expected` status. */
  async visit(path: string, expected: number, visit: Visit = {}): Promise<Answer> {
    let answer = await this.#send(new URL(path, this.origin), visit);
    for (let hops = 0; hops < MAX_REDIRECTS; hops++) {
      const location = answer.headers.get("location");
      const next = location === null ? null : URL.parse(location, this.origin);
      if (next?.origin !== this.origin) break;
      answer = await this.#send(next, {});
    }
    if (answer.status === expected) return answer;
    const { url, status } = answer;
    throw new Error(`${url.pathname} answered ${status} instead of ${expected}: ${gist(answer)}`);
  }

  async json<Value>(path: string, expected: number, schema: z.ZodType<Value>, visit?: Visit): Promise<Value> {
    const answer = await this.visit(path, expected, visit);
    try {
      // An MCP answer comes as an event stream.
      return schema.parse(JSON.parse(/^data: (.+)$/m.exec(answer.text)?.[1] ?? answer.text));
    } catch (cause) {
      throw new Error(`${answer.url.pathname} gave an unexpected answer: ${gist(answer)}`, { cause });
    }
  }

  submit(path: string, expected: number, fields: Record<string, string>): Promise<Answer> {
    const body = new URLSearchParams(fields);
    return this.visit(path, expected, { method: "POST", headers: { origin: this.origin }, body });
  }

  async #send(url: URL, visit: Visit): Promise<Answer> {
    const cookie = [...this.cookies].map((pair) => pair.join("=")).join("; ");
    try {
      const response = await fetch(url, {
        ...visit,
        headers: { ...(cookie && { cookie }), ...visit.headers },
        redirect: "manual",
        signal: AbortSignal.timeout(TIMEOUT_MS),
      });
      for (const line of response.headers.getSetCookie()) {
        const [, name, value = ""] = /^([^=]+)=([^;]*)/.exec(line) ?? [];
        if (name) this.cookies.set(name, value);
      }
      return { url, status: response.status, headers: response.headers, text: await response.text() };
    } catch (cause) {
      throw new Error(`${url.origin}${url.pathname} cannot be reached: ${messageOf(rootCause(cause))}`, {
        cause,
      });
    }
  }
}

/** A page's notice or title, or the start of any other text. */
function gist({ text }: Answer): string {
  const said = /class="notice"[^>]*>([^<]+)/.exec(text) ?? /<(?:h1|title)>(?!Patchgate<)([^<]+)/.exec(text);
  return clip((said?.[1] ?? text).replace(/\s+/g, " ").trim(), 200);
}
