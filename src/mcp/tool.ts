import * as z from "zod";
import { PatchgateError } from "../base/errors.ts";
import { offset } from "../operations/arguments.ts";
import { type OperationInput, type OperationResult, callOperation } from "../operations/call.ts";
import type { Effect, Operation } from "../operations/definition.ts";
import type { Engine } from "../operations/engine.ts";
import { OPERATIONS, type OperationName } from "../operations/index.ts";
import type { Caller } from "../workspaces/context.ts";
import { normalizeArguments } from "./arguments.ts";
import { roomBeside } from "./budget.ts";

/** An engine, and the tools that a server offers over it. */
export interface Service extends Engine {
  tools: readonly Tool[];
  /** At a public address, the server knows who calls. `ended` fires with a refusal when the sign-in is revoked. */
  signIn?: { id: string; client: string; ended: AbortSignal };
}

export interface Tool {
  name: OperationName;
  description: string;
  effect: Effect;
  schema: z.ZodObject;
  /** Calls the operation, and fits its whole result into one tool result. */
  run(service: Service, caller: Caller, args: Record<string, unknown>): Promise<object>;
}

export interface FitRequest<Name extends OperationName> {
  service: Service;
  client: string;
  args: OperationInput<Name>;
  /** The caller's place in a result that comes in pages. */
  offset?: number;
}

interface Presentation<Name extends OperationName> {
  /** The tool takes an `offset` that the operation knows nothing of. */
  isPaged?: boolean;
  fit?(result: OperationResult<Name>, request: FitRequest<Name>): object;
}

/** Offers an operation as the tool of the same name. */
export function toolFor<Name extends OperationName>(name: Name, presentation: Presentation<Name> = {}): Tool {
  const { description, effect, input }: Operation = OPERATIONS[name];
  const schema = presentation.isPaged ? input.extend({ offset }) : input;
  return {
    name,
    description,
    effect,
    schema,
    async run(service, caller, given) {
      const args = normalizeArguments(schema, given) as OperationInput<Name> & { offset?: number };
      const start = presentation.isPaged ? offset.safeParse(args.offset).data : undefined;
      if (start !== undefined) delete args.offset;
      else if (presentation.isPaged && "offset" in args) throw badOffset(name);
      const result = await callOperation(service, { ...caller, room: roomBeside({}) }, name, args);
      return presentation.fit?.(result, { service, client: caller.client, args, offset: start }) ?? result;
    },
  };
}

function badOffset(name: string): PatchgateError {
  const hint = "Pass the next_offset of the page before.";
  return new PatchgateError("INVALID_ARGUMENT", `${name}: offset: must be a whole number from 0.`, hint);
}
