import type * as z from "zod";
import type { Database } from "../base/db/database.ts";
import type { Run } from "../base/db/runs.ts";
import type { Finding } from "../base/finding.ts";
import { bounded, jsonLength, nameSome } from "../base/page.ts";
import type { diagnosisSchema, profileAccountSchema } from "../base/schemas/detection.ts";
import { profileDigest } from "../base/schemas/profile.ts";
import type { Report } from "../base/schemas/report.ts";
import { detectionOf } from "../workspaces/detection.ts";
import { isSameStep, removedChecks, unwrittenProfile } from "../workspaces/profiles.ts";

type Account = z.infer<typeof profileAccountSchema>;
type Diagnosis = z.infer<typeof diagnosisSchema>;

const LEFT_OUT_CHARS = 1000;
const REPAIR_CHARS = 2500;

/** A run's profile, if it is the detected one or the one from chat. */
function unwrittenProfileOf(db: Database, run: Run): ReturnType<typeof unwrittenProfile> {
  const current = run.kind === "validation" ? unwrittenProfile(db, run.root) : undefined;
  return run.kind === "validation" &&
    current &&
    profileDigest(current.profile) === profileDigest(run.spec.profile)
    ? current
    : undefined;
}

/** Where the steps of a run came from, and what the project's CI does besides. */
export function accountOf(db: Database, run: Run, diagnosis: Diagnosis | undefined): Account | undefined {
  const current = unwrittenProfileOf(db, run);
  const detected = current && detectionOf(db, run.root);
  if (!current || !detected?.profile) return undefined;
  const { profile, source } = current;
  const known = [...detected.profile.preparation, ...detected.profile.validation];
  const origins = [...profile.preparation, ...profile.validation].map((step) => {
    const name = known.find((other) => isSameStep(step, other))?.name;
    return [step.name, (name && detected.steps_from[name]) ?? "set from chat"] as const;
  });
  const mayBeWrong = diagnosis !== undefined && diagnosis.cause !== "red_base";
  return {
    source,
    steps_from: Object.fromEntries(origins),
    ...(detected.left_out.length > 0 && bounded("left_out", detected.left_out, LEFT_OUT_CHARS)),
    ...(detected.notes.length > 0 && { notes: detected.notes }),
    ...(mayBeWrong && jsonLength(profile) <= REPAIR_CHARS && { to_repair: profile }),
  };
}

/** It stands beside every verdict of such a profile, so a person sees it before a write, whoever approved the profile. */
export function removalFindings(db: Database, run: Run): Finding[] {
  const current = unwrittenProfileOf(db, run);
  const removed = current?.source === "chat" ? removedChecks(db, run.root, current.profile) : [];
  if (removed.length === 0) return [];
  const message = `The profile was set from chat, and drops or changes these checks of the project's: ${nameSome(removed)}.`;
  return [{ severity: "check", rule: "check_removed", message }];
}

const LACKS_SOMETHING =
  /command not found|: not found$|Missing script|ERR_PNPM_NO_SCRIPT|No module named|no such command|is not installed for the toolchain|No rule to make target|No tests? (?:files |were )?found|no tests ran|unrecognized (?:arguments|option)|unknown (?:option|flag)|bad option|Could NOT find|offline mode|EBADENGINE|Unsupported engine|requires (?:go|rustc|Python) |ECONNREFUSED|EAI_AGAIN|ENOTFOUND/im;

/** Why a profile did not pass on untouched code. */
export function diagnosisOf(db: Database, run: Run, report: Report): Diagnosis | undefined {
  const { status, reason = "", failures = [], tests } = report;
  const last = report.steps.at(-1);
  const isProfileReason = ["spawn_error", "preflight_failed", "timeout"].includes(reason);
  if (run.kind !== "validation" || !last || (status !== "FAIL" && !isProfileReason)) return undefined;
  const step = `step ${JSON.stringify(last.name)}`;
  const repair = unwrittenProfileOf(db, run)
    ? "A chat model can configure a repaired profile, or the owner can pin it with `patchgate init` and edit it."
    : 'The owner can correct "validation" in the configuration.';
  const wrong = (why: string): Diagnosis => ({
    cause: "wrong_profile",
    message: `The profile does not fit the project or this machine: ${why}. ${repair}`,
  });
  if (isProfileReason) return wrong(`${step} gives no verdict`);
  if (run.spec.profile.preparation.some(({ name }) => name === last.name) && failures.length === 0)
    return wrong("preparation fails");
  const hasRunTests = tests !== undefined && tests.passed > 0;
  const lack = hasRunTests ? undefined : LACKS_SOMETHING.exec(last.output_tail)?.[0];
  if (lack !== undefined) return wrong(`the output says ${JSON.stringify(lack.replace(/^: /, "").trim())}`);
  if (last.exit_code === 126 || last.exit_code === 127) return wrong("a program is missing");
  return failures.length > 0 || (tests?.failed ?? 0) > 0
    ? {
        cause: "red_base",
        message: `The profile works, and the base is red: ${step} ran and named failures.`,
      }
    : {
        cause: "unknown",
        message: `On the base, ${step} fails and names no failure, so its output must tell whether the profile is wrong. ${repair}`,
      };
}
