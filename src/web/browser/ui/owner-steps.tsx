import type { ComponentChildren, JSX } from "preact";
import type { OwnerStep } from "../../../base/schemas/owner-step.ts";
import { stepLines } from "../../../base/step-lines.ts";
import { Text } from "./text.tsx";

/** Past this many, files that go the same way share a line. */
const LISTED = 50;

interface OwnerStepsProps {
  steps: readonly OwnerStep[];
  /** What follows a deletion, such as a button that shows the file. With it, each deletion keeps a line of its own. */
  afterDeleted?: (path: string) => ComponentChildren;
}

/** The moves, deletes and modes that are in a proposal's tree but not in its diff. */
export function OwnerSteps({ steps, afterDeleted }: OwnerStepsProps): JSX.Element {
  const apart = (step: OwnerStep): boolean => afterDeleted !== undefined && step.action === "delete";
  const row = (line: string, more?: ComponentChildren): JSX.Element => (
    <li key={line}>
      <code>
        <Text>{line}</Text>
      </code>
      {more}
    </li>
  );
  return (
    <section class="notice warn uncommitted" aria-label="Your steps">
      <p>
        <strong>Only you can make these steps.</strong> They are tested and written with the patch, and the
        diff leaves them out.
      </p>
      <ul>
        {steps.filter(apart).map((step) => row(stepLines([step]).join(), afterDeleted?.(step.path)))}
        {stepLines(
          steps.filter((step) => !apart(step)),
          LISTED,
        ).map((line) => row(line))}
      </ul>
    </section>
  );
}
