import type { Failure } from "./schemas/failure.ts";

const ON_BASE = { passes: "new", fails: "fails on the base too", absent: "new, not on the base" };

/** Whose failure it is, in a few words. Empty while that is not known. */
export function historyOf({ on_base, flaky }: Failure): string {
  return [on_base && ON_BASE[on_base], flaky && "flaky"].filter(Boolean).join(", ");
}
