import type { ComponentChildren, JSX } from "preact";
import { clip, shortId } from "../../../base/text.ts";
import type { ProposalDetail, TaskDetail } from "../../review/detail.ts";
import type { Tone } from "../ui/badge.tsx";
import { Icon, type IconName } from "../ui/icon.tsx";
import { Prose, Text } from "../ui/text.tsx";
import { actionOf } from "./command.ts";
import { RebaseButton } from "./rebase.tsx";
import { linkTo } from "./route.ts";

const NAMES_CHARS = 300;

interface NoticeProps {
  tone: Tone;
  icon: IconName;
  button?: ComponentChildren;
  children: ComponentChildren;
}

export function Notice({ tone, icon, button, children }: NoticeProps): JSX.Element {
  return (
    <div class={`notice row ${tone}`} role="status">
      <Icon name={icon} />
      <span>{children}</span>
      {button}
    </div>
  );
}

/** What blocks a proposal, each with the action that resolves it. */
export function Notices({ task, proposal }: { task: TaskDetail; proposal: ProposalDetail }): JSX.Element {
  const { id, read_only, obstacles } = task;
  const { edited = [] } = proposal;
  const newer = proposal.superseded_by ?? proposal.revised_as;
  const unproven = [obstacles.apply, obstacles.commit].find((one) => one?.code === "VALIDATION_REQUIRED");
  return (
    <>
      {newer && (
        <Notice tone="quiet" icon="forward">
          <strong>It was revised. The change goes on in</strong>{" "}
          <a class="link place" href={linkTo({ task: newer })}>
            {shortId(newer)}
          </a>
        </Notice>
      )}
      {actionOf(task, "take_in") && (
        <Notice tone="warn" icon="wrench" button={<RebaseButton id={id} at="work_tree" />}>
          <strong>Your checkout has changed since the APPLY:</strong>{" "}
          <Text>{clip(edited.join(", "), NAMES_CHARS)}</Text>. Take your edits in to commit them with it, or
          discard the proposal to leave the files to you.
        </Notice>
      )}
      {actionOf(task, "rebase") && (
        <Notice tone="warn" icon="alert" button={<RebaseButton id={id} />}>
          <strong>HEAD has moved since this was proposed.</strong> A rebase makes a new revision on top of it.
        </Notice>
      )}
      {proposal.state === "committed" && actionOf(task, "revert") && (
        <Notice tone="quiet" icon="alert">
          <strong>Its files are still in your checkout.</strong> Revert takes them out, and the commit stays.
        </Notice>
      )}
      {unproven && (
        <Notice tone="quiet" icon="lock">
          This repository takes only a proposal that has a PASS. <Prose>{unproven.hint}</Prose>
        </Notice>
      )}
      {read_only && actionOf(task, "reject") && (
        <Notice tone="quiet" icon="lock">
          <Prose>{read_only}</Prose>
        </Notice>
      )}
    </>
  );
}
