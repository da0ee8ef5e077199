import * as z from "zod";
import { type NextStep, nextStepSchema, ownerStep } from "./next-step.ts";

/** Every error code and when it is raised. `docs/reference/errors.md` is generated from this table. */
export const ERROR_CODES = {
  PATCH_MALFORMED: "The text is not a patch, or it is cut off.",
  PATCH_REJECTED: "The change breaks the policy, or changes nothing.",
  PATCH_DOES_NOT_APPLY: "A hunk or edit has no single exact place, or a rebase conflicts.",
  CONFIRMATION_REQUIRED: "The confirmation word is missing or not exact.",
  WRITE_NOT_AUTHORIZED:
    "The workspace is read-only, the setting is the owner's to change, or the sign-in was revoked.",
  INVALID_STATE_TRANSITION: "The task or proposal is in a state that does not allow the action.",
  BASE_MOVED: "HEAD is not the proposal's base.",
  WORKSPACE_PRECONDITION_FAILED:
    "The root is no git top level, a git operation is under way, an object is missing, or a file cannot be written.",
  INDEX_DIRTY: "Changes are staged.",
  WORKTREE_DIRTY: "Files on disk differ from what the action expects.",
  VALIDATION_REQUIRED: "`require_pass` is set, and this tree has no PASS under the current profile.",
  VALIDATION_FAILED: "This tree's last verdict is a FAIL, and `despite_failure` was not given.",
  APPROVAL_REQUIRED: "A person must approve this exact action, and none has.",
  REPOSITORY_BUSY:
    "Another writer, or git's index lock, has held the repository or the database for too long.",
  COMMIT_FAILED: "The identity, signing or a hook failed. The applied files stay.",
  APPLY_RECOVERY_CONFLICT: "A write was interrupted, and someone has since changed one of its files.",
  EXECUTOR_UNAVAILABLE: "The agent is not installed, not logged in or cannot start.",
  EXECUTOR_FAILED: "The agent crashed or reported an error.",
  EXECUTOR_STALLED: "The agent went silent.",
  EXECUTOR_TIMEOUT: "The agent ran past its deadline.",
  CODEX_ROUTING_REQUIRED: "The routing policy is `explicit`, and `model` or `reasoning_effort` is missing.",
  TASK_INTERRUPTED: "The task was stopped with `interrupt`.",
  UNSUPPORTED_ACTION: "The executor or task does not support the action or option.",
  UNKNOWN_WORKSPACE: "No workspace has this id.",
  UNKNOWN_TASK: "No task has this id, or retention has pruned it.",
  WORKSPACE_BOUNDARY_VIOLATION: "The path lies outside every project root, or outside the workspace.",
  UNKNOWN_TOOL: "The server has no such tool. The host may hold an old tool list.",
  INVALID_ARGUMENT:
    "The call must be changed: an argument is missing, is of the wrong form, or names nothing that is there.",
  INVALID_CONFIGURATION:
    "The owner must correct the configuration file, a variable or the token file. No other call helps.",
  LIMIT_EXCEEDED: "The input is past a stated limit.",
  STATE_UNAVAILABLE: "The state directory cannot be moved to its usual place.",
  INTERNAL_ERROR: "Patchgate's own state is damaged, or something unforeseen failed.",
} as const;

type ErrorCode = keyof typeof ERROR_CODES;

export const errorBodySchema = z.object({
  code: z.enum(Object.keys(ERROR_CODES) as ErrorCode[]),
  message: z.string(),
  hint: z.string(),
  next: z.array(nextStepSchema).optional(),
  details: z.record(z.string(), z.unknown()),
});

export type ErrorBody = z.infer<typeof errorBodySchema>;

/** What to do next: sentences that suit any reader, and steps that each interface puts in its own words. */
export type Hint = string | NextStep | readonly (string | NextStep)[];

/** A refusal: `message` names the subject, and `hint` and `next` say what to do. */
export class PatchgateError extends Error {
  override readonly name = "PatchgateError";
  readonly code: ErrorCode;
  readonly hint: string;
  readonly next: NextStep[];
  readonly details: Record<string, unknown>;

  constructor(
    code: ErrorCode,
    message: string,
    hint: Hint,
    details: Record<string, unknown> = {},
    options?: ErrorOptions,
  ) {
    super(message, options);
    const parts = [hint].flat();
    this.code = code;
    this.hint = parts
      .filter((part) => typeof part === "string")
      .join(" ")
      .trim();
    this.next = parts.filter((part) => typeof part !== "string");
    this.details = details;
  }

  static from(
    { code, message, hint, next = [], details }: ErrorBody,
    options?: ErrorOptions,
  ): PatchgateError {
    return new PatchgateError(code, message, [hint, ...next], details, options);
  }
}

/** For a value that Patchgate's own invariants guarantee, such as a row that a foreign key names. */
export function required<T>(value: T | undefined, what: string): T {
  if (value === undefined) throw new Error(`${what} is missing.`);
  return value;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The innermost cause, such as the refused connection behind `fetch failed`. */
export function rootCause(error: unknown): unknown {
  return error instanceof Error && error.cause instanceof Error ? rootCause(error.cause) : error;
}

/** The `code` of a system error, such as `ENOENT`. */
export function errnoOf(error: unknown): string | undefined {
  return error instanceof Error && "code" in error && typeof error.code === "string" ? error.code : undefined;
}

/** A refusal stays as it is. Anything else becomes the cause of an INTERNAL_ERROR. */
export function toPatchgateError(error: unknown): PatchgateError {
  if (error instanceof PatchgateError) return error;
  const doctor = ownerStep("patchgate doctor", "check git, the configuration and the state directory");
  return new PatchgateError("INTERNAL_ERROR", messageOf(error), doctor, {}, { cause: error });
}

export function toErrorBody(error: unknown): ErrorBody {
  const { code, message, hint, next, details } = toPatchgateError(error);
  return { code, message, hint, ...(next.length > 0 && { next }), details };
}
