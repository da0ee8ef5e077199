import type { IntakeOptions } from "../../patch/intake.ts";
import { RedactedText } from "../../base/secrets/redacted-text.ts";
import type { Workspace } from "../../workspaces/workspace.ts";

/** What intake, being pure, must be told: where the repository is, and how reads hide its secrets. */
export function intakeOptions({ root }: Workspace): IntakeOptions {
  return { root, redact: async (content) => (await RedactedText.of(content)).text };
}
