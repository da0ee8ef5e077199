import type { RequestView } from "../../../../operations/view/requests.ts";
import type { Tone } from "../../ui/badge.tsx";
import type { IconName } from "../../ui/icon.tsx";

const MEANINGS: Record<RequestView["action"], [title: string, effect: string]> = {
  APPLY: ["Apply this proposal", "It writes the files below to your checkout."],
  COMMIT: ["Commit this proposal", "It makes one commit with this message."],
  REVERT: ["Revert this proposal", "It restores the files as they were before the APPLY."],
  CONFIGURE: ["Set a validation profile", "These commands will run on every proposal that is validated."],
  AUTHORIZE: ["Permit writes", "APPLY, COMMIT and REVERT become possible in this repository."],
  BIND: ["Bind a repository", "Models will be able to read it and to make proposals for it."],
  CREATE: ["Create a repository", "It makes this folder, with an empty git repository."],
};

export function requestTitle({ action }: Pick<RequestView, "action">): string {
  return MEANINGS[action][0];
}

export const LOOKS: Record<RequestView["status"], [Tone, IconName, word: string]> = {
  pending: ["warn", "person", "pending"],
  approved: ["good", "check", "approved"],
  spent: ["good", "check", "done"],
  rejected: ["bad", "cross", "rejected"],
  expired: ["quiet", "clock", "expired"],
};

const LAPSES: Record<NonNullable<RequestView["lapse"]>, string> = {
  unanswered: "Nobody answered it in time.",
  unused: "You approved it, but the model did not repeat its call in time.",
  overtaken: "What it was about has changed since.",
  revoked: "The app that asked, or the browser that approved it, was revoked.",
};

const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });

/** Where a request stands, and what follows from that. */
export function describeRequest(request: RequestView): [headline: string, consequence: string] {
  const { action, status, lapse, awaited, obstacle, expires_at } = request;
  switch (status) {
    case "pending":
      return [
        `asks to ${action}.`,
        `${MEANINGS[action][1]}${awaited ? " It is waiting for your answer." : ""}`,
      ];
    case "approved": {
      const when = awaited ? "now" : `if the model repeats its call by ${CLOCK.format(new Date(expires_at))}`;
      return [`You approved the ${action}.`, obstacle ? "" : `It happens ${when}.`];
    }
    case "spent":
      return [`The ${action} was carried out.`, ""];
    case "rejected":
      return [`You rejected the ${action}.`, ""];
    case "expired":
      return [`The request to ${action} has expired.`, lapse ? LAPSES[lapse] : ""];
  }
}
