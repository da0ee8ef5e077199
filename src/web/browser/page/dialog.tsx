import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { visible } from "../../../base/visible.ts";

interface DialogProps {
  title: string;
  wide?: boolean;
  onClose: () => void;
  children: ComponentChildren;
}

export function Dialog({ title, wide, onClose, children }: DialogProps): JSX.Element {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const opener = document.activeElement as HTMLElement | null;
    const element = dialog.current;
    element?.showModal();
    return () => {
      element?.close();
      opener?.focus();
    };
  }, []);
  return (
    <dialog ref={dialog} class={wide ? "wide" : undefined} aria-label={title} onClose={onClose}>
      <h2>{visible(title)}</h2>
      {children}
    </dialog>
  );
}

/** Ends a dialog that asks nothing. */
export function CloseFooter({ onClose }: Pick<DialogProps, "onClose">): JSX.Element {
  return (
    <footer class="buttons">
      <button type="button" class="button" onClick={onClose}>
        Close
      </button>
    </footer>
  );
}

/** Ctrl+Enter sends a form from inside a text area. */
export function submitOnControlEnter(event: KeyboardEvent): void {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  (event.currentTarget as HTMLFormElement).requestSubmit();
}
