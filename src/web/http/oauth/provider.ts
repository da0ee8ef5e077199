import { createPrivateKey, generateKeyPairSync, type JsonWebKey } from "node:crypto";
import Provider, { type Configuration, errors } from "oidc-provider";
import { canonicalResource, type PublicSite, resourceOf, SCOPE } from "../public-site.ts";
import { newSecret } from "../secrets.ts";
import { databaseAdapter } from "./adapter.ts";
import { clientDocuments, MAX_DOCUMENT_BYTES } from "./client-documents.ts";
import { CLIENT_DEFAULTS, reduceMetadata } from "./client-metadata.ts";
import { renderError } from "./errors.ts";

export const ROUTES = {
  authorization: "/oauth/authorize",
  token: "/oauth/token",
  registration: "/oauth/register",
  revocation: "/oauth/revoke",
  jwks: "/oauth/jwks",
} as const;

export const CONSENT_PATH = "/oauth/consent";

/** Some hosts ask for it before they expect a refresh token. Every sign-in has it. */
export const OFFLINE_SCOPE = "offline_access";

const MINUTE = 60;
const DAY = 24 * 60 * MINUTE;

/** In seconds. A sign-in ends with its last refresh token, so its grant never has to. */
const LIFETIMES = {
  Interaction: 15 * MINUTE,
  Session: 15 * MINUTE,
  AuthorizationCode: MINUTE,
  AccessToken: 60 * MINUTE,
  RefreshToken: 30 * DAY,
  Grant: 3650 * DAY,
};

const OFF = { enabled: false };
const COOKIE = { httpOnly: true, sameSite: "lax" } as const;

/** `oidc-provider` as a plain OAuth 2.1 server: one owner, one resource, public clients, opaque tokens. */
export function createProvider(site: PublicSite, clientHosts: readonly string[]): Provider {
  const documents = clientDocuments(site, clientHosts);
  const provider = new Provider(site.origin, {
    adapter: databaseAdapter(site),
    routes: ROUTES,
    ttl: LIFETIMES,
    clockTolerance: 0,
    renderError,
    // No ID token is issued, and the cookies last for one consent, so neither key has to outlive the process.
    jwks: { keys: [newSigningKey()] },
    cookies: { keys: [newSecret()], short: COOKIE, long: COOKIE },

    clientAuthMethods: ["none"],
    clientBasedCORS: () => false,
    clientDefaults: CLIENT_DEFAULTS,
    extraClientMetadata: {
      // The validator runs once for each property that is named here.
      properties: ["client_name"],
      validator: (ctx, _key, _value, metadata) => reduceMetadata(ctx, metadata),
    },
    fetch: documents.fetch,
    fetchResponseBodyLimits: { "client_id metadata document": MAX_DOCUMENT_BYTES },

    responseTypes: ["code"],
    pkce: { required: () => true },
    extraParams: {
      // Whatever a client asks for, or if it asks for nothing, it gets the same scopes.
      scope: ({ oidc }) => void Object.assign(oidc.params ?? {}, { scope: `${SCOPE} ${OFFLINE_SCOPE}` }),
    },
    interactions: { url: (_ctx, { uid }) => `${CONSENT_PATH}/${uid}` },
    findAccount({ oidc: { params } }, accountId) {
      // This is the only hook that both grants call before they compare the resource with the one that was granted.
      if (typeof params?.["resource"] === "string")
        params["resource"] = canonicalResource(site.origin, params["resource"]);
      return { accountId, claims: () => ({ sub: accountId }) };
    },
    expiresWithSession: () => false,
    issueRefreshToken: (_ctx, client) => client.grantTypeAllowed("refresh_token"),
    rotateRefreshToken: true,

    features: {
      devInteractions: OFF,
      dPoP: OFF,
      pushedAuthorizationRequests: OFF,
      rpInitiatedLogout: OFF,
      userinfo: OFF,
      registration: { enabled: true, issueRegistrationAccessToken: false },
      revocation: {
        enabled: true,
        allowedPolicy: (_ctx, client, token) => token.clientId === client.clientId,
      },
      clientIdMetadataDocument: {
        enabled: true,
        ack: "draft-03",
        allowFetch: (_ctx, url) => documents.requireAllowed(url),
        cacheDuration: { min: 5 * MINUTE, max: 5 * MINUTE },
      },
      resourceIndicators: oneResource(resourceOf(site.origin)),
    },
  });
  provider.proxy = true;
  provider.use(async (ctx, next) => {
    await next();
    // The provider always advertises OpenID Connect's scope and response modes, which no client gets here.
    if (ctx.oidc?.route === "discovery")
      Object.assign(ctx.body as object, {
        scopes_supported: [SCOPE, OFFLINE_SCOPE],
        response_modes_supported: CLIENT_DEFAULTS.response_modes,
      });
  });
  return provider;
}

function oneResource(resource: string): NonNullable<Configuration["features"]>["resourceIndicators"] {
  return {
    enabled: true,
    defaultResource: () => resource,
    useGrantedResource: () => true,
    getResourceServerInfo(_ctx, asked) {
      if (asked !== resource) throw new errors.InvalidTarget(`the only resource here is ${resource}`);
      return { scope: SCOPE, accessTokenFormat: "opaque" };
    },
  };
}

/** By way of PEM, because Node 20 can deadlock when it exports a JWK from the key object that it has just generated. */
function newSigningKey(): JsonWebKey {
  const { privateKey } = generateKeyPairSync("ec", {
    namedCurve: "P-256",
    publicKeyEncoding: { type: "spki", format: "pem" },
    privateKeyEncoding: { type: "pkcs8", format: "pem" },
  });
  return createPrivateKey(privateKey).export({ format: "jwk" });
}
