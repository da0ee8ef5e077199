import type { Validation } from "../validation/verdict.ts";

/** The ranges of lines that no test ran are for drawing a diff, and have no bound. A model reads them in the findings. */
export function briefValidation<T extends Validation>(validation: T): T {
  return { ...validation, lines_not_run: undefined };
}
