import { hash } from "node:crypto";
import type { Context } from "hono";
import { html, raw } from "hono/html";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import { visible } from "../../base/visible.ts";

/** What the `html` template gives. It escapes every value that is not markup already. */
export type Markup = ReturnType<typeof html>;

/** A small page that the server renders itself: pairing, consent, or a refusal. */
export interface View {
  title: string;
  body: Markup;
  script?: string;
}

const STYLE = `
:root { color-scheme: light dark; font: 16px/1.45 system-ui, sans-serif; --line: #8885; --accent: #574fe0 }
* { box-sizing: border-box }
body { max-width: 30rem; margin: 0 auto; padding: 1.5rem 1.25rem; overflow-wrap: anywhere }
header { font-weight: 650; opacity: .65 }
h1 { margin: .75rem 0; font-size: 1.4rem; line-height: 1.25 }
code { font: .875em ui-monospace, Menlo, Consolas, monospace }
dt, small { display: block; font-size: .85rem; opacity: .7 }
dd { margin: 0 0 .6rem }
fieldset { min-width: 0; margin: 1rem 0; padding: .25rem .9rem .5rem; border: 1px solid var(--line); border-radius: 10px }
legend { padding: 0 .3rem; font-weight: 600 }
fieldset label { display: flex; gap: .7rem; padding: .5rem 0 }
fieldset input { flex: none; width: 1.2rem; height: 1.2rem; margin: .12rem 0 0; accent-color: var(--accent) }
.nested { margin-left: 1.9rem }
fieldset:has([value=all]:checked) .nested { display: none }
#code, button { width: 100%; padding: .75rem; border: 1px solid var(--line); border-radius: 10px; font: inherit }
#code { margin: .3rem 0 1rem; font: 1.3rem ui-monospace, Menlo, Consolas, monospace; text-align: center }
button { font-weight: 600; color: inherit; background: none; cursor: pointer }
button.primary { border-color: transparent; color: #fff; background: var(--accent) }
[aria-busy=true] button { opacity: .5 }
footer { display: flex; flex-direction: row-reverse; gap: .75rem }
.notice { padding: .6rem .8rem; border: 1px solid #f5a70a88; border-radius: 10px; background: #f5a70a1a }
`;

/** A page that Back restores from memory would still ask what has been answered since. */
const RELOAD_ON_BACK = `addEventListener("pageshow", ({ persisted }) => persisted && location.reload());`;

export function renderView({ title, body, script = "" }: View): {
  page: Markup;
  headers: Record<string, string>;
} {
  const code = RELOAD_ON_BACK + script;
  const source = (text: string): string => `'sha256-${hash("sha256", text, "base64")}'`;
  // No form-action: a browser would apply it to every redirect that follows the consent, the client's own too.
  const policy = `default-src 'none'; style-src ${source(STYLE)}; script-src ${source(code)}; connect-src 'self'; base-uri 'none'; frame-ancestors 'none'`;
  const page = html`<!doctype html>
    <html lang="en">
      <meta charset="utf-8" />
      <meta name="viewport" content="width=device-width, initial-scale=1" />
      <title>Patchgate</title>
      ${raw(`<style>${STYLE}</style>`)}
      <header>Patchgate</header>
      <main>
        <h1>${visible(title)}</h1>
        ${body}
      </main>
      ${raw(`<script>${code}</script>`)}
    </html>`;
  // Under no-referrer, a browser would send a form with the Origin "null".
  return { page, headers: { "content-security-policy": policy, "referrer-policy": "same-origin" } };
}

export function sendView(c: Context, status: ContentfulStatusCode, view: View): Response | Promise<Response> {
  const { page, headers } = renderView(view);
  return c.html(page, status, headers);
}

/** A sentence of ours, with what stands in backticks shown as code. */
export function prose(sentence: string): Markup {
  return html`${sentence.split("`").map((part, index) => (index % 2 ? html`<code>${part}</code>` : part))}`;
}

export function notice(sentence: string | undefined): Markup | undefined {
  return sentence === undefined ? undefined : html`<p class="notice" role="alert">${prose(sentence)}</p>`;
}
