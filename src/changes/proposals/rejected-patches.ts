import { hash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { PatchgateError } from "../../base/errors.ts";
import { addToNewest } from "../../base/whole-files.ts";
import type { PrivateStore } from "../../base/git/private-store.ts";
import { ownerStepSchema, type OwnerStep } from "../../base/schemas/owner-step.ts";
import { operationStep, type OperationStep } from "../../base/next-step.ts";

// A patch that was rejected only for parts that steps can make is kept, so that its writer need not send it again.

const KEPT = 10;
/** Steps that take more room than this are not spelt out in the offer. The stored ones then count. */
const OFFERED_STEPS_CHARS = 3000;

const storedSchema = z.object({
  diff: z.string(),
  folder: z.string().optional(),
  steps: z.array(ownerStepSchema),
});

interface RejectedPatch {
  source: { diff: Buffer; folder?: string };
  /** With these, it would have been accepted. */
  steps: OwnerStep[];
}

/** The call that was made with `args`, with the patch's steps, and its id in place of its text. */
export function offerRejectedPatch(store: PrivateStore, patch: RejectedPatch, args: object): OperationStep {
  const owner_steps = JSON.stringify(patch.steps).length > OFFERED_STEPS_CHARS ? undefined : patch.steps;
  const all = { ...args, rejected_patch: keepRejectedPatch(store, patch), owner_steps };
  return operationStep(
    "submit_controlled_patch",
    Object.fromEntries(Object.entries(all).filter(([, value]) => value !== undefined)),
    "propose the same patch with those parts as steps for a person, without sending it again",
  );
}

/** Gives the patch's id. A repository keeps only its newest few. */
function keepRejectedPatch({ home }: PrivateStore, { source, steps }: RejectedPatch): string {
  const text = JSON.stringify({ diff: source.diff.toString("base64"), folder: source.folder, steps });
  const id = hash("sha256", text).slice(0, 16);
  addToNewest(join(home, "rejected"), id, text, KEPT);
  return id;
}

export function readRejectedPatch({ home }: PrivateStore, id: string): RejectedPatch {
  const file = join(home, "rejected", id);
  if (!/^[0-9a-f]{16}$/.test(id) || !existsSync(file)) {
    const message = `This workspace keeps no rejected patch ${JSON.stringify(id.slice(0, 40))}.`;
    throw new PatchgateError("INVALID_ARGUMENT", message, "Send the patch itself again, with its steps.");
  }
  const { diff, folder, steps } = storedSchema.parse(JSON.parse(readFileSync(file, "utf8")));
  return { source: { diff: Buffer.from(diff, "base64"), folder }, steps };
}
