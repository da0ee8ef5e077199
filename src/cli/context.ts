import { type OperationInput, type OperationResult, callOperation } from "../operations/call.ts";
import { type Engine, openEngine, withBridgeImport } from "../operations/engine.ts";
import type { OperationName } from "../operations/index.ts";
import { limitedTo, standingIn, requireRepository } from "../operations/repositories.ts";
import type { Caller } from "../workspaces/context.ts";
import { printJson } from "./command.ts";
import { noteRecovered } from "./present.ts";
import { note } from "./terminal.ts";

export interface CommonOptions {
  config?: string;
  json?: boolean;
}

export function printNotice(message: string): void {
  note(`patchgate: ${message}`);
}

/** One command's use of the engine. A terminal has no deadline, so its waits last until the work ends. */
export class Terminal {
  readonly engine: Engine;
  readonly caller: Caller = { client: "cli", waitsToEnd: true };
  readonly json: boolean;

  constructor(
    options: CommonOptions,
    engine = openEngine({ config: options.config, onNotice: printNotice }),
  ) {
    this.engine = engine;
    this.json = options.json ?? false;
  }

  async call<Name extends OperationName>(
    name: Name,
    args: OperationInput<Name>,
    listeners?: Pick<Caller, "onProgress" | "onOutput">,
  ): Promise<OperationResult<Name>> {
    const result = await callOperation(
      this.engine,
      { ...this.caller, ...(!this.json && listeners) },
      name,
      args,
    );
    if (!this.json) noteRecovered(result.recovered);
    return result;
  }

  /** Shows a result as JSON or, without --json, through `present`. */
  async show<Result>(result: Result, present: (result: Result) => void | Promise<void>): Promise<void> {
    if (this.json) printJson(result);
    else await present(result);
  }
}

export interface Here {
  terminal: Terminal;
  workspace_id: string;
  root: string;
  /** Unlike the terminal's, it knows the configuration's other workspaces too. */
  engine: Engine;
}

/** The repository that the user stands in. Other repositories' tasks are unknown there. */
export async function openHere(options: CommonOptions): Promise<Here> {
  const opened = openEngine({ config: options.config, onNotice: printNotice });
  const { root } = await requireRepository(process.cwd());
  const imported = withBridgeImport(opened, printNotice, Infinity);
  await imported.importing;
  const { engine, workspaceId } = standingIn(imported, root);
  return {
    terminal: new Terminal(options, limitedTo(engine, [root])),
    workspace_id: workspaceId,
    root,
    engine,
  };
}
