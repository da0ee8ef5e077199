import { MAX_PATCH_BYTES } from "../../base/limits.ts";
import { openBlobs } from "../../base/git/blobs.ts";
import type { GitTarget } from "../../base/git/run.ts";
import type { Proposal } from "../../base/db/proposals.ts";
import type { Profile } from "../../base/schemas/profile.ts";
import { changedFiles } from "./changed-lines.ts";
import { auditCharacters } from "./characters.ts";
import type { RawFinding } from "../../base/finding.ts";
import { auditMachinery, scriptsOf } from "./machinery.ts";
import { auditTests } from "./tests.ts";
import { warningFinding } from "./warning.ts";

/** What the diff from the base holds, whoever wrote it and whichever revision brought it in. */
export async function auditChange(
  store: GitTarget,
  { files, warnings }: Pick<Proposal, "files" | "warnings">,
  diff: string,
  profile: Profile | undefined,
): Promise<RawFinding[]> {
  const changed = changedFiles(files, diff);
  const scripts = scriptsOf(profile);
  using blobs = openBlobs(store, MAX_PATCH_BYTES);
  const read = async (oid: string): Promise<string | undefined> =>
    (await blobs.read(oid))?.content?.toString();
  return [
    ...auditTests(changed, (path) => scripts.has(path)),
    ...warnings.map(warningFinding),
    ...changed.flatMap(auditCharacters),
    ...(await auditMachinery(changed, profile, read)),
  ];
}
