import type { JSX } from "preact";

interface SwitchProps<Value extends string> {
  shortcut: string;
  value: Value;
  labels: Record<Value, string>;
  onChange: (value: Value) => void;
}

/** Two choices. The shortcut belongs to the one that is not chosen. */
export function Switch<Value extends string>({
  shortcut,
  value,
  labels,
  onChange,
}: SwitchProps<Value>): JSX.Element {
  return (
    <div class="switch" role="group">
      {(Object.keys(labels) as Value[]).map((choice) => (
        <button
          type="button"
          aria-pressed={choice === value}
          aria-keyshortcuts={choice === value ? undefined : shortcut}
          onClick={() => onChange(choice)}
        >
          {labels[choice]}
        </button>
      ))}
    </div>
  );
}
