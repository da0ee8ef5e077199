import type { JSX } from "preact";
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
