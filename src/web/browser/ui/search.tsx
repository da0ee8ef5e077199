import type { JSX } from "preact";

interface SearchBoxProps {
  label: string;
  shortcut?: string;
  value: string;
  onChange: (value: string) => void;
  /** Enter goes to the next match, and Shift+Enter to the one before. */
  onStep?: (by: number) => void;
}

/** Escape ends the search. Browsers differ in what it does by itself, and in whether they tell of it. */
export function SearchBox({ label, shortcut, value, onChange, onStep }: SearchBoxProps): JSX.Element {
  return (
    <input
      type="search"
      placeholder={label}
      aria-label={label}
      aria-keyshortcuts={shortcut}
      value={value}
      onInput={(event) => onChange(event.currentTarget.value)}
      onKeyDown={(event) => {
        if (event.key === "Enter") onStep?.(event.shiftKey ? -1 : 1);
        if (event.key !== "Escape") return;
        // With nothing to clear, the key is left to close a dialog.
        if (value !== "") event.preventDefault();
        onChange("");
        event.currentTarget.blur();
      }}
    />
  );
}
