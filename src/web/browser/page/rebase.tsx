import type { JSX } from "preact";
import type { Refusal } from "./client.ts";
import { openNewTask, useCommand } from "./command.ts";
import { RefusalNotice } from "./refusal.tsx";

/** Makes a new revision on top of HEAD or, at the work tree, of the owner's edits. It changes no file. */
export function RebaseButton({ id, at }: { id: string; at?: "work_tree" }): JSX.Element {
  const { run, busy, error } = useCommand();
  return (
    <>
      <button
        type="button"
        class="button small"
        disabled={busy}
        onClick={() =>
          void run({ operation: "rebase_controlled_patch", patch_task_id: id, at }).then(openNewTask)
        }
      >
        {at ? "Take in my edits" : "Rebase"}
      </button>
      {error && <RefusalNotice error={error} />}
    </>
  );
}

/** The button for a refusal's way on, where the task's page has none of its own. */
export function WayOn({ id, error }: { id: string; error: Pick<Refusal, "next"> }): JSX.Element | null {
  const takesIn = error.next?.some((step) => "arguments" in step && step.arguments["at"] === "work_tree");
  return takesIn ? <RebaseButton id={id} at="work_tree" /> : null;
}
