import type { RequestView } from "../../../../operations/view/requests.ts";
import type { Tone } from "../../ui/badge.tsx";
import type { IconName } from "../../ui/icon.tsx";

const MEANINGS: Record<RequestView["action"], [title: string, effect: string]> = {
  APPLY: ["Apply this proposal", "It writes the proposal's files to your checkout."],
  COMMIT: ["Commit this proposal", "It makes one commit with this message."],
  REVERT: [
    "Revert this proposal",
    "It restores the files as they were before the APPLY, and deletes those that it added.",
  ],
  CONFIGURE: ["Set a validation profile", "These commands will run on every proposal that is validated."],
  AUTHORIZE: ["Permit writes", "APPLY, COMMIT and REVERT become possible in this repository."],
  BIND: ["Bind a repository", "Models will be able to read it and to make proposals for it."],
  CREATE: ["Create a repository", "It makes this folder, with an empty git repository."],
};

const ON_A_BRANCH = "It makes one commit with this message on this branch, and leaves your files alone.";

export function requestTitle({ action }: Pick<RequestView, "action">): string {
  return MEANINGS[action][0];
}

const LOOKS: Record<RequestView["status"], [Tone, IconName, word: string]> = {
  pending: ["warn", "person", "pending"],
  approved: ["good", "check", "approved"],
  spent: ["good", "check", "done"],
  rejected: ["bad", "cross", "rejected"],
  expired: ["quiet", "clock", "expired"],
};

/** An approval that has not led to its action, or cannot, is no good news. */
export function lookOf({
  status,
  obstacle,
  failed_attempt,
}: Pick<RequestView, "status" | "obstacle" | "failed_attempt">): [Tone, IconName, word: string] {
  return status === "approved" && (obstacle ?? failed_attempt) ? ["bad", "alert", "not done"] : LOOKS[status];
}

const LAPSES: Record<NonNullable<RequestView["lapse"]>, string> = {
  unanswered: "Nobody answered it in time.",
  unused: "You approved it, but the model did not repeat its call in time.",
  overtaken: "What it was about has changed since.",
  revoked: "The app that asked, or the browser that approved it, was revoked.",
};

const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });

/** Where a request stands, and what follows from that. */
export function describeRequest(request: RequestView): [headline: string, consequence: string] {
  const { action, status, lapse, awaited, obstacle, failed_attempt, withdrawn, content, expires_at } =
    request;
  switch (status) {
    case "pending":
      return [
        `asks to ${action}.`,
        [
          typeof content["branch"] === "string" ? ON_A_BRANCH : MEANINGS[action][1],
          withdrawn && "You withdrew your approval.",
          awaited && "It is waiting for your answer.",
        ]
          .filter(Boolean)
          .join(" "),
      ];
    case "approved": {
      const time = CLOCK.format(new Date(expires_at));
      if (obstacle ?? failed_attempt)
        return [
          `You approved the ${action}, but it has not happened.`,
          `Once the cause is gone, tell the model to try again by ${time}${request.task_id ? ", or do it yourself" : ""}.`,
        ];
      return [
        `You approved the ${action}.`,
        `It happens ${awaited ? "now" : `if the model repeats its call by ${time}`}.`,
      ];
    }
    case "spent":
      return [`The ${action} was carried out.`, ""];
    case "rejected":
      return [`You rejected the ${action}.`, ""];
    case "expired":
      return [
        `The request to ${action} has expired.`,
        failed_attempt ? "You approved it, but it did not succeed in time." : lapse ? LAPSES[lapse] : "",
      ];
  }
}
