import type { JSX } from "preact";
import { plural } from "../../../../base/text.ts";
import { openNewTask, useCommand } from "../command.ts";
import { RefusalNotice } from "../refusal.tsx";
import type { Selection } from "./keep.ts";

interface KeepBarProps {
  id: string;
  selection: Selection;
  /** The proposal's files and steps. The steps always stay. */
  partCount: number;
  onReset: () => void;
}

/** Stays in view for as long as something is unticked. */
export function KeepBar({ id, selection, partCount, onReset }: KeepBarProps): JSX.Element {
  const { run, busy, error } = useCommand();
  const without = [...selection].map(([path, hunks]) => (hunks === "all" ? { path } : { path, hunks }));
  const files = without.filter(({ hunks }) => !hunks).length;
  const hunks = without.flatMap((file) => file.hunks ?? []).length;
  const parts = [files > 0 && plural(files, "file"), hunks > 0 && plural(hunks, "hunk")];
  const isEmpty = files === partCount;
  async function keep(): Promise<void> {
    const result = await run({ operation: "keep_part", patch_task_id: id, without });
    if (result) onReset();
    openNewTask(result);
  }
  return (
    <section class="notice info keep-bar" aria-label="Keep a part">
      <p>
        <strong>{parts.filter(Boolean).join(" and ")} left out.</strong>{" "}
        {isEmpty
          ? "Nothing is left to keep."
          : "The rest becomes a new proposal, which needs its own verdict."}
      </p>
      <div class="buttons">
        <button type="button" class="button" onClick={onReset}>
          Tick all
        </button>
        <button type="button" class="button primary" disabled={busy || isEmpty} onClick={() => void keep()}>
          Keep the rest
        </button>
      </div>
      {error && <RefusalNotice error={error} />}
    </section>
  );
}
