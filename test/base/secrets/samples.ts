import { createHash, generateKeyPairSync } from "node:crypto";

/** Random-looking letters and digits. Every sample is put together here, so that no scanner trips over this file. */
export function noise(length, seed = "seed") {
  const bytes = createHash("shake256", { outputLength: 2 * length }).update(seed);
  return `a1B2c3${bytes.digest("base64").replace(/\W/g, "")}`.slice(0, length);
}

export const GITHUB_TOKEN = `ghp${"_"}${noise(36)}`;

export const PRIVATE_KEY = generateKeyPairSync("ec", { namedCurve: "P-521" })
  .privateKey.export({ type: "pkcs8", format: "pem" })
  .toString();

export const KEY_BODY = PRIVATE_KEY.split("\n").slice(1, -2);
