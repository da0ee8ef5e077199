import { render, type JSX } from "preact";
import { useState } from "preact/hooks";
import type { ErrorBody } from "../../../base/errors.ts";
import { plural, shortId } from "../../../base/text.ts";
import type { ProposalSummary } from "../../../changes/proposals/summary.ts";
import type { Validation } from "../../../validation/verdict.ts";
import { splitPatch } from "../../../base/diff-sections.ts";
import { FileDiff } from "../diff/file.tsx";
import { RunReport } from "../log/report.tsx";
import { Badge, Counts, total } from "../ui/badge.tsx";
import { Findings, Summary } from "../ui/evidence.tsx";
import { Steps, verdictWord } from "../ui/steps.tsx";
import { outputText, Prose, Text } from "../ui/text.tsx";
import { Uncommitted } from "../ui/uncommitted.tsx";
import { connectToHost, openLink, type ToolResult } from "./host.ts";
import { OwnerSteps } from "../ui/owner-steps.tsx";

/** The fields of `task_result` that the card shows. */
interface View extends Partial<ProposalSummary> {
  task_id: string;
  state: string;
  title?: string;
  files_omitted?: number;
  owner_steps_omitted?: number;
  proposal_state?: string;
  validation?: Validation;
  output?: string;
  review_output?: string;
  next_offset?: number;
  error?: ErrorBody;
  review_url?: string;
}

function Card({ view }: { view: View }): JSX.Element {
  const { task_id, state, proposal_state, validation, files, files_omitted = 0, error } = view;
  const output = view.output ?? view.review_output;
  // Only the first page of a proposal has its verdict, and both the files and their diff.
  const whole = files && view.tree !== undefined;
  return (
    <>
      <header>
        <strong>{proposal_state ? "Proposal" : "Task"}</strong>
        <code class="muted">{shortId(task_id)}</code>
        <Badge state={proposal_state ?? state} />
        {whole && <Badge state={verdictWord(validation)} />}
        {whole && <span class="muted size">{plural(files.length + files_omitted, "file")}</span>}
        {whole && files_omitted === 0 && (
          <Counts additions={total(files, "additions")} deletions={total(files, "deletions")} />
        )}
      </header>
      {view.title && (
        <p class="title">
          <Text>{view.title}</Text>
        </p>
      )}
      {view.review_url && <ReviewLink url={view.review_url} />}
      {error && (
        <p class="notice bad">
          <Prose>{error.message}</Prose>
        </p>
      )}
      {view.superseded_by && (
        <p class="notice quiet">
          Proposal <code>{shortId(view.superseded_by)}</code> has taken its place.
        </p>
      )}
      {validation && <Verdict key={task_id} validation={validation} />}
      {view.owner_steps && <OwnerSteps steps={view.owner_steps} />}
      {view.owner_steps_omitted && <p class="muted">And {plural(view.owner_steps_omitted, "more step")}.</p>}
      {view.uncommitted && <Uncommitted files={view.uncommitted} />}
      {view.warnings?.map(({ message }) => (
        <p class="notice warn">
          <Text>{message}</Text>
        </p>
      ))}
      {whole && <Diff {...view} files={files} />}
      {!whole && output && <pre class="output">{outputText(output)}</pre>}
    </>
  );
}

/** The card has no log but the end of the step that did not pass. */
function Verdict({ validation }: { validation: Validation }): JSX.Element {
  const [open, setOpen] = useState(true);
  const report = validation.ready ? validation : undefined;
  const log = report?.status === "PASS" ? undefined : report?.steps.at(-1)?.output_tail;
  return (
    <RunReport
      failures={report?.failures}
      failures_omitted={report?.failures_omitted}
      log={log}
      open={log ? open : undefined}
      onToggle={setOpen}
    >
      <Steps validation={validation} />
      <Summary validation={validation} />
      {report?.findings && (
        <Findings findings={report.findings.filter(({ severity }) => severity !== "note")} />
      )}
      {report && (report.reason ?? report.outdated) && (
        <p class="notice warn">
          <Prose>{report.detail ?? report.reason ?? ""}</Prose>
        </p>
      )}
    </RunReport>
  );
}

/** The address is spelt out, so that it can be copied where a host opens no links. */
function ReviewLink({ url }: { url: string }): JSX.Element {
  function open(event: Event): void {
    event.preventDefault();
    openLink(url);
  }
  return (
    <p class="notice info">
      Read and decide at{" "}
      <a href={url} onClick={open}>
        {url}
      </a>
    </p>
  );
}

function Diff({
  task_id,
  files,
  files_omitted,
  output = "",
  next_offset,
}: View & Pick<ProposalSummary, "files">): JSX.Element {
  const patches = splitPatch(output);
  const shown = files
    .slice(0, patches.length)
    .map((file, index) => ({ ...file, patch: patches[index] ?? "" }));
  return (
    <>
      <div class="files" tabIndex={0} role="region" aria-label="Diff">
        {shown.map((file) => (
          <FileDiff file={file} />
        ))}
      </div>
      {(next_offset !== undefined || files_omitted !== undefined) && (
        <p class="notice warn">
          <Prose>{`This is only the start of the diff. \`patchgate review ${shortId(task_id)}\` shows all of it.`}</Prose>
        </p>
      )}
    </>
  );
}

function present(result?: ToolResult): JSX.Element {
  if (!result) return <p class="muted">The call was cancelled.</p>;
  if (result.structuredContent && !result.isError) return <Card view={result.structuredContent as View} />;
  return <pre class="output">{outputText(result.content?.[0]?.text ?? "")}</pre>;
}

render(<p class="muted">Waiting for the result…</p>, document.body);
connectToHost((result) => render(present(result), document.body));
