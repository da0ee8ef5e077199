import { messageOf, PatchgateError } from "../../../base/errors.ts";
import { wordHint } from "../../../base/next-step.ts";
import { forTerminal } from "../../wording.ts";

export interface Check {
  name: string;
  /** `absent`: something optional is not installed. Only `fail` makes the command fail. */
  status: "ok" | "absent" | "warn" | "fail";
  message: string;
  /** With every status but `ok`. */
  fix?: string;
}

export function passed(name: string, message: string): Check {
  return { name, status: "ok", message };
}

/** A refusal brings its own fix. `fix` is for anything else. */
export function failed(name: string, error: unknown, fix: string): Check {
  return {
    name,
    status: "fail",
    message: messageOf(error),
    fix: error instanceof PatchgateError ? wordHint(error, forTerminal) : fix,
  };
}
