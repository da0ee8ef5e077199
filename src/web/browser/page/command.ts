import { useState } from "preact/hooks";
import type { Action } from "../../../operations/view/actions.ts";
import type { PageCommand } from "../../review/api.ts";
import type { TaskDetail } from "../../review/detail.ts";
import { send, type Refusal } from "./client.ts";
import { linkTo } from "./route.ts";

type Result = Record<string, unknown>;

export interface Commander {
  /** Gives the result, or undefined after a refusal. */
  run: (command: PageCommand) => Promise<Result | undefined>;
  busy: boolean;
  error?: Refusal;
}

export function useCommand(): Commander {
  const [state, setState] = useState<Omit<Commander, "run">>({ busy: false });
  async function run(command: PageCommand): Promise<Result | undefined> {
    setState({ busy: true });
    const { data, error } = await send(command);
    setState({ busy: false, error });
    return data;
  }
  return { ...state, run };
}

/** Opens the task that a command has made, if it made one. */
export function openNewTask(result: Result | undefined): void {
  const task = result?.["task_id"];
  if (typeof task === "string") location.hash = linkTo({ task });
}

/** The action of that name, if the task offers it now. Every button comes from here. */
export function actionOf({ actions }: TaskDetail, name: Action["name"]): Action | undefined {
  return actions.find((action) => action.name === name);
}
