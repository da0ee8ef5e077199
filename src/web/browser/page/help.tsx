import type { JSX } from "preact";
import { CloseFooter, Dialog } from "./dialog.tsx";
import { SHORTCUTS } from "./keys.ts";

export function Help({ onClose }: { onClose: () => void }): JSX.Element {
  return (
    <Dialog title="Keyboard shortcuts" onClose={onClose}>
      <dl class="shortcuts">
        {SHORTCUTS.map(([keys, effect]) => (
          <>
            <dt>
              {keys.split(" ").map((key) => (
                <kbd>{key}</kbd>
              ))}
            </dt>
            <dd>{effect}</dd>
          </>
        ))}
        <dt>
          <kbd>Ctrl</kbd>
          <kbd>Enter</kbd>
        </dt>
        <dd>Confirm a dialog</dd>
      </dl>
      <CloseFooter onClose={onClose} />
    </Dialog>
  );
}
