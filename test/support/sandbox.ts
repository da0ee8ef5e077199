import { sandboxStatus } from "../../src/sandbox/sandbox.ts";

/** Windows has none. Elsewhere CI counts on one, so that a test which needs it fails instead of being skipped. */
export const HAS_SANDBOX =
  process.platform !== "win32" && (Boolean(process.env.CI) || (await sandboxStatus()).available);

/** The settings of a test that runs programs and is not about their confinement. It also passes with no sandbox. */
export const ANY_SANDBOX = HAS_SANDBOX ? {} : { sandbox: "auto" as const };
