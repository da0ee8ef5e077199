import { errors, type KoaContextWithOIDC } from "oidc-provider";
import * as z from "zod";

const GRANT_TYPES = ["authorization_code", "refresh_token"];

/** Everything else is dropped, above all the addresses that the provider would fetch. */
const KEPT = [
  "client_id",
  "client_id_issued_at",
  "client_name",
  "redirect_uris",
  "grant_types",
  "token_endpoint_auth_method",
  "token_endpoint_auth_methods_supported",
];

const redirectUrisSchema = z.array(z.string().max(1000)).min(1).max(10);
const nameSchema = z.string().max(200).optional();

export const CLIENT_DEFAULTS = {
  grant_types: GRANT_TYPES,
  response_types: ["code"],
  response_modes: ["query"],
  token_endpoint_auth_method: "none",
  id_token_signed_response_alg: "ES256",
} as const;

/** Cuts a stranger's description of a client, registered or fetched, down to a small public client. */
export function reduceMetadata(ctx: KoaContextWithOIDC | undefined, metadata: Record<string, unknown>): void {
  for (const key of Object.keys(metadata)) if (!KEPT.includes(key)) delete metadata[key];
  const uris = redirectUrisSchema.safeParse(metadata["redirect_uris"]).data;
  if (!uris)
    throw new errors.InvalidClientMetadata(
      "redirect_uris must hold 1 to 10 addresses of at most 1000 characters",
    );
  if (!nameSchema.safeParse(metadata["client_name"]).success)
    throw new errors.InvalidClientMetadata("client_name must be a string of at most 200 characters");

  // Claude Code does not say that it is native. Only a native client may use any loopback port or its own scheme,
  // and it cannot use plain HTTP to another host.
  metadata["application_type"] = uris.every((uri) => uri.startsWith("https:")) ? "web" : "native";

  const grants = metadata["grant_types"];
  if (Array.isArray(grants)) metadata["grant_types"] = GRANT_TYPES.filter((type) => grants.includes(type));
  // A secret that anyone can obtain proves nothing, and RFC 7591 lets a server replace what was asked for.
  if (ctx?.oidc.route === "registration") metadata["token_endpoint_auth_method"] = "none";
}
