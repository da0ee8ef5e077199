import { sandboxStatus } from "../../src/sandbox/sandbox.ts";

/** In CI a sandbox counts as there, so that a test which needs one fails instead of being skipped. */
export const HAS_SANDBOX = Boolean(process.env.CI) || (await sandboxStatus()).available;

/** The settings of a test that runs programs and is not about their confinement. It also passes with no sandbox. */
export const ANY_SANDBOX = HAS_SANDBOX ? {} : { sandbox: "auto" as const };
