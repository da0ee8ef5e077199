import { PatchgateError } from "./base/errors.ts";
import { likelyName } from "./base/issues.ts";
import { type OperationInput, type OperationResult, callOperation } from "./operations/call.ts";
import { type EngineOptions, closeEngine, openEngine, withBridgeImport } from "./operations/engine.ts";
import { OPERATIONS, type OperationName, isOperationName } from "./operations/index.ts";
import { serving } from "./operations/repositories.ts";
import type { Caller } from "./workspaces/context.ts";

export { PatchgateError };

export interface Patchgate {
  /** Gives the operation's whole result, or throws a `PatchgateError`. The principal is a model. */
  call<Name extends OperationName>(
    name: Name,
    args: OperationInput<Name>,
    options?: CallOptions,
  ): Promise<OperationResult<Name>>;
  /** Waits for the calls under way. Runs go on, and can be collected by any later call. */
  close(): Promise<void>;
}

export type CallOptions = Pick<Caller, "signal" | "onProgress">;

export interface PatchgateOptions extends Pick<EngineOptions, "config" | "stateDir" | "onNotice"> {
  /** The caller's name in the ledger. */
  client?: string;
}

export async function openPatchgate(options: PatchgateOptions = {}): Promise<Patchgate> {
  const { config, stateDir, client = "api", onNotice = () => undefined } = options;
  const engine = withBridgeImport(serving(openEngine({ config, stateDir, onNotice }), [], false), onNotice);
  const underWay = new Set<Promise<unknown>>();
  let isClosed = false;
  return {
    async call(name, args, { signal, onProgress } = {}) {
      if (isClosed)
        throw new PatchgateError("INVALID_STATE_TRANSITION", "This Patchgate is closed.", "Open another.");
      if (!isOperationName(name)) {
        const likely = likelyName(String(name), Object.keys(OPERATIONS));
        const hint = likely ? `Did you mean ${likely}?` : "docs/reference/api.md lists the operations.";
        throw new PatchgateError("INVALID_ARGUMENT", `No operation is named ${JSON.stringify(name)}.`, hint);
      }
      const result = callOperation(engine, { client, signal, onProgress }, name, args ?? {});
      underWay.add(result);
      return result.finally(() => underWay.delete(result));
    },
    async close() {
      isClosed = true;
      await Promise.allSettled([...underWay, engine.importing]);
      closeEngine(engine);
    },
  };
}
