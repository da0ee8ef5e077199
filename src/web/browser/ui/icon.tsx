import type { JSX } from "preact";

/** Strokes on a 16 by 16 grid. */
const PATHS = {
  check: "M3.5 8.5l3 3 6-7",
  cross: "M4 4l8 8M12 4l-8 8",
  alert: "M8 2.2l6.3 11H1.7zM8 6.5v3M8 11.4v.1",
  spinner: "M8 2.5a5.5 5.5 0 1 1-5.5 5.5",
  circle: "M8 4a4 4 0 1 0 0 8 4 4 0 0 0 0-8z",
  chevron: "M6 4l4 4-4 4",
  back: "M10 3.5L5.5 8l4.5 4.5",
  person: "M8 2.5a2.5 2.5 0 1 0 0 5 2.5 2.5 0 0 0 0-5zM3 13.5c.3-2.4 2.3-3.7 5-3.7s4.7 1.3 5 3.7",
  lock: "M3.5 7.5h9v6h-9zM5.5 7.5v-2.5a2.5 2.5 0 0 1 5 0v2.5",
  wrench: "M2.5 13.5l.7-3 7.6-7.6 2.3 2.3-7.6 7.6zM9.3 4.4l2.3 2.3",
  theme: "M8 2.5a5.5 5.5 0 1 0 5.5 6.2A4.3 4.3 0 0 1 8 2.5z",
  up: "M4 10l4-4 4 4",
  down: "M4 6l4 4 4-4",
  unfold: "M5 5.5l3-3 3 3M5 10.5l3 3 3-3",
  enlarge: "M9.5 2.5h4v4M13.5 2.5l-4 4M6.5 13.5h-4v-4M2.5 13.5l4-4",
  shrink: "M13.5 6.5h-4v-4M9.5 6.5l4-4M2.5 9.5h4v4M6.5 9.5l-4 4",
  comment: "M2.5 3h11v8h-6l-3 2.8V11h-2z",
  clock: "M8 2.5a5.5 5.5 0 1 0 0 11 5.5 5.5 0 0 0 0-11zM8 5v3.2l2 1.3",
  forward: "M2.5 8h11M9.5 4l4 4-4 4",
  terminal: "M3.5 4.5L7 8l-3.5 3.5M8.5 11.5h4",
  eye: "M1.5 8S4 3.8 8 3.8 14.5 8 14.5 8 12 12.2 8 12.2 1.5 8 1.5 8zM8 6.3a1.7 1.7 0 1 0 0 3.4 1.7 1.7 0 0 0 0-3.4z",
  keys: "M1.5 4h13v8h-13zM4.5 6.7h.1M7 6.7h.1M9.3 6.7h.1M11.6 6.7h.1M5 9.5h6",
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }): JSX.Element {
  return (
    <svg class={`icon icon-${name}`} viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}

interface IconButtonProps {
  icon: IconName;
  label: string;
  shortcut?: string;
  disabled?: boolean;
  onClick: () => void;
}

export function IconButton({ icon, label, shortcut, disabled, onClick }: IconButtonProps): JSX.Element {
  return (
    <button
      type="button"
      class="button plain square"
      title={label}
      aria-keyshortcuts={shortcut}
      disabled={disabled}
      onClick={onClick}
    >
      <Icon name={icon} />
    </button>
  );
}
