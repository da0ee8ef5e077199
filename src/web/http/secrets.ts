import { hash, randomBytes, timingSafeEqual } from "node:crypto";

export function newSecret(): string {
  return randomBytes(32).toString("base64url");
}

/** What is stored in a secret's place. The secrets are random, so they need neither salt nor a slow hash. */
export function digestOfSecret(secret: string): string {
  return hash("sha256", secret, "base64url");
}

/** Digests have one length, so the comparison does not even show the secret's. */
export function isSecret(given: string | undefined, secret: string): boolean {
  return (
    given !== undefined &&
    timingSafeEqual(Buffer.from(digestOfSecret(given)), Buffer.from(digestOfSecret(secret)))
  );
}
