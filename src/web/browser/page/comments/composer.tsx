import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { namePlace, type Place } from "../../ui/place.tsx";
import { Text } from "../../ui/text.tsx";
import { useCommand } from "../command.ts";
import { submitOnControlEnter } from "../dialog.tsx";
import { useDraft } from "../drafts.ts";
import { RefusalNotice } from "../refusal.tsx";

interface ComposerProps {
  id: string;
  /** Without one, the comment is on the whole proposal. */
  place?: Place;
  onClose: () => void;
}

/** Escape keeps what was typed for the next comment on this file. Cancel drops it. */
export function Composer({ id, place, onClose }: ComposerProps): JSX.Element {
  const [body, setBody] = useDraft(id, `comment ${place?.path ?? ""}`);
  const { run, busy, error } = useCommand();
  const box = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => box.current?.focus(), []);
  function finish(): void {
    setBody("");
    onClose();
  }
  async function submit(event: Event): Promise<void> {
    event.preventDefault();
    if (
      !busy &&
      body.trim() !== "" &&
      (await run({ operation: "add_comment", patch_task_id: id, body, ...place }))
    )
      finish();
  }
  return (
    <form
      class="composer"
      onSubmit={(event) => void submit(event)}
      onKeyDown={(event) => (event.key === "Escape" ? onClose() : submitOnControlEnter(event))}
    >
      <textarea
        ref={box}
        rows={3}
        aria-label="Comment"
        placeholder="What should change?"
        readOnly={busy}
        value={body}
        onInput={(event) => setBody(event.currentTarget.value)}
      />
      {error && <RefusalNotice error={error} />}
      <footer class="buttons">
        <span class="muted">
          On <Text>{place ? namePlace(place) : "the whole proposal"}</Text>
        </span>
        <button type="button" class="button small" onClick={finish}>
          Cancel
        </button>
        <button type="submit" class="button small primary" disabled={body.trim() === ""} aria-busy={busy}>
          Add comment
        </button>
      </footer>
    </form>
  );
}
