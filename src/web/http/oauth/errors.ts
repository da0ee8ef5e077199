import { html } from "hono/html";
import type Provider from "oidc-provider";
import type { ErrorOut, errors, KoaContextWithOIDC } from "oidc-provider";
import { messageOf, rootCause } from "../../../base/errors.ts";
import { clip } from "../../../base/text.ts";
import { visible } from "../../../base/visible.ts";
import type { RecordRefusal } from "../refusals.ts";
import { renderView } from "../view.ts";

/** The page for an error that cannot be sent back to the client, because the client or its address is in doubt. */
export async function renderError(ctx: KoaContextWithOIDC, out: ErrorOut): Promise<void> {
  const reason = visible(clip(out.error_description ?? out.error, 300));
  const { page, headers } = renderView({
    title: "The app cannot sign in",
    body: html`<p class="notice">${reason} (<code>${out.error}</code>)</p>
      <p>
        Go back to the app, and connect again. On the server's machine, <code>patchgate log</code> may say
        more.
      </p>`,
  });
  ctx.set(headers);
  ctx.type = "html";
  ctx.body = String(await page);
}

/** Puts each of the provider's refusals into the ledger, with the detail that it keeps from the caller. */
export function recordErrors(provider: Provider, recordRefusal: RecordRefusal): void {
  function refused(ctx: KoaContextWithOIDC, error: errors.OIDCProviderError): void {
    const cause = error.cause === undefined ? undefined : messageOf(rootCause(error));
    const reasons = new Set([error.error_description, error.error_detail, cause].filter(Boolean));
    recordRefusal(error.error.toUpperCase(), `${ctx.oidc.route}: ${[...reasons].join(": ")}`);
  }
  provider.on("authorization.error", refused);
  provider.on("grant.error", refused);
  provider.on("registration_create.error", refused);
  provider.on("revocation.error", refused);
  provider.on("server_error", (_ctx, error) => recordRefusal("INTERNAL_ERROR", messageOf(error)));
}
