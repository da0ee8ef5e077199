import { PatchgateError } from "./errors.ts";

/** The id of the request that a refusal has left waiting for a person. */
export function pendingRequestOf(error: unknown): string | undefined {
  if (!(error instanceof PatchgateError) || error.code !== "APPROVAL_REQUIRED") return undefined;
  return error.details["status"] === "pending" ? String(error.details["request_id"]) : undefined;
}
