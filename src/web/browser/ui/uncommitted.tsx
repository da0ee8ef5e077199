import type { JSX } from "preact";
import type { ProposalSummary } from "../../../changes/proposals/summary.ts";
import { Counts } from "./badge.tsx";
import { Text } from "./text.tsx";

/** The owner's own changes, which are in a proposal's tree but not in its diff. */
export function Uncommitted({ files }: { files: NonNullable<ProposalSummary["uncommitted"]> }): JSX.Element {
  return (
    <section class="notice info uncommitted" aria-label="Your uncommitted changes">
      <p>
        <strong>It builds on your uncommitted changes.</strong> They are tested and committed with it, and the
        diff leaves them out.
      </p>
      <ul>
        {files.map((file) => (
          <li>
            <code>
              <Text>{file.path}</Text>
            </code>
            <span class="muted">{file.status}</span>
            <Counts {...file} />
          </li>
        ))}
      </ul>
    </section>
  );
}
