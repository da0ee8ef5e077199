import {
  bearerAuthChallengeResponse,
  getOAuthProtectedResourceMetadataUrl,
  OAuthError,
  OAuthErrorCode,
} from "@modelcontextprotocol/server";
import type Provider from "oidc-provider";
import { type SignIn, signIns } from "../../../base/db/sign-ins.ts";
import type { Service } from "../../../mcp/tool.ts";
import type { App, Exchange } from "../app.ts";
import { bearerToken } from "../guard.ts";
import { isUseWorthNoting, resourceOf, SCOPE } from "../public-site.ts";
import { signInEndpoints } from "./endpoints.ts";

const METADATA_PATH = "/.well-known/oauth-protected-resource";

/** `/mcp` for the holders of access tokens, and the metadata (RFC 9728) that leads a client to one. */
export function addProtectedMcp(app: App, provider: Provider, service: Service): void {
  const { db } = service;
  const resource = resourceOf(provider.issuer);
  const endpointOf = signInEndpoints(service);

  app.on("GET", [METADATA_PATH, `${METADATA_PATH}/mcp`], (c) =>
    c.json({
      resource,
      resource_name: "Patchgate",
      authorization_servers: [provider.issuer],
      scopes_supported: [SCOPE],
      bearer_methods_supported: ["header"],
    }),
  );

  app.on("ALL", ["/mcp", "/mcp/"], async (c) => {
    const given = bearerToken(c);
    if (given === undefined) return challenge(c, OAuthErrorCode.InvalidToken, "The token is missing.");
    await db.whenFree("read");
    const token = await provider.AccessToken.find(given);
    const signIn = token?.aud === resource ? signIns.first(db, { id: token.grantId }) : undefined;
    if (!token || !signIn)
      return challenge(c, OAuthErrorCode.InvalidToken, "The token is wrong, expired or revoked.");
    if (!token.scopes.has(SCOPE))
      return challenge(c, OAuthErrorCode.InsufficientScope, `The token lacks the scope ${SCOPE}.`);
    noteUse(signIn);
    return endpointOf(signIn).answer(c);
  });

  function noteUse(signIn: SignIn): void {
    if (isUseWorthNoting(signIn)) signIns.update(db, { used_at: Date.now() }, { id: signIn.id });
  }

  function challenge(c: Exchange, code: OAuthErrorCode, message: string): Response {
    c.var.recordRefusal("WRONG_TOKEN", message);
    return bearerAuthChallengeResponse(new OAuthError(code, message), {
      requiredScopes: [SCOPE],
      resourceMetadataUrl: getOAuthProtectedResourceMetadataUrl(new URL(resource)),
    });
  }
}
