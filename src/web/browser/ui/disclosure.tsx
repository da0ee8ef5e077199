import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import { Icon } from "./icon.tsx";

interface DisclosureProps {
  label: string;
  /** Without these two, it starts closed and keeps its own state. */
  open?: boolean;
  onToggle?: (open: boolean) => void;
  children: ComponentChildren;
}

/** Its content exists only while it is open. */
export function Disclosure(props: DisclosureProps): JSX.Element {
  const [chosen, setChosen] = useState(false);
  const { label, open = chosen, onToggle = setChosen, children } = props;
  return (
    <div>
      <button type="button" class="disclosure" aria-expanded={open} onClick={() => onToggle(!open)}>
        <Icon name="chevron" /> {label}
      </button>
      {open && children}
    </div>
  );
}
