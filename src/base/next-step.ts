import * as z from "zod";

/** It completes the sentence "Do this to …", so that every interface can word the step. */
const purpose = z.string();

export const nextStepSchema = z.union([
  z.object({ operation: z.string(), arguments: z.record(z.string(), z.unknown()), purpose }),
  z.object({ command: z.string(), purpose }),
]);

/** Something that the reader can do next: call an operation, or have the owner run a command. */
export type NextStep = z.infer<typeof nextStepSchema>;
export type OperationStep = Extract<NextStep, { operation: string }>;

/** `args` holds the arguments that are known already. The reader supplies the rest. */
export function operationStep(
  operation: string,
  args: Record<string, unknown>,
  stepPurpose: string,
): OperationStep {
  return { operation, arguments: args, purpose: stepPurpose };
}

export function ownerStep(command: string, stepPurpose: string): NextStep {
  return { command, purpose: stepPurpose };
}

/** Advice that holds for any reader, and the steps that each interface words for its own. */
interface Guidance {
  hint: string;
  next?: NextStep[];
}

/** A step as a sentence, or undefined if this reader cannot take it. */
export type Wording = (step: NextStep) => string | undefined;

export function wordHint({ hint, next = [] }: Guidance, wording: Wording): string {
  return [hint, ...next.map(wording)].filter(Boolean).join(" ");
}

/** A replacer for `JSON.stringify` that words every hint in a result, however deep it lies. */
export function hintReplacer(wording: Wording): (key: string, value: unknown) => unknown {
  return (_key, value) => (hasSteps(value) ? { ...value, hint: wordHint(value, wording) } : value);
}

function hasSteps(value: unknown): value is Guidance {
  return value instanceof Object && "hint" in value && "next" in value && Array.isArray(value.next);
}

/** For text that is stored or logged, whose reader is not known: only the owner's commands are named. */
export const forOwner: Wording = (step) =>
  "command" in step ? `Run \`${step.command}\` to ${step.purpose}.` : undefined;
