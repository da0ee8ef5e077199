import { nameSome } from "../base/page.ts";
import { plural } from "../base/text.ts";
import type { AgentView } from "../operations/view/agent.ts";
import { indent } from "./present.ts";
import { print } from "./terminal.ts";

const STOPS: Record<NonNullable<AgentView["stop_reason"]>, string> = {
  pass: "it passed",
  incomplete: "the validation was INCOMPLETE",
  round_limit: "that is the limit",
  budget: "the budget is spent",
  repeated_tree: "the agent gave the same files again",
  no_new_failure: "what still fails, fails on the base too",
  gave_up: "the agent gave up",
};

/** Who did the work, what it cost and what they said. */
export function printAgent(data: AgentView): void {
  const { input_tokens, output_tokens, cost_usd } = data.usage;
  const facts = [
    data.executor,
    data.model,
    input_tokens !== undefined && `${input_tokens} tokens in and ${output_tokens} out`,
    cost_usd !== undefined && `${cost_usd} USD`,
    !data.confined && "not sandboxed",
  ];
  print(["dim", `agent  ${facts.filter(Boolean).join(", ")}`]);
  if (data.executor_warning) print(["yellow", data.executor_warning]);
  if (data.answer) print(indent(data.answer));
  if (data.summary) print(`Accepted: ${data.summary}`);
  if (data.stop_reason) {
    const stop = `Stopped after ${plural(data.rounds?.length ?? 0, "round")}: ${STOPS[data.stop_reason]}.`;
    print([stop, data.stop_detail].join(" ").trim());
  }
  const changed = data.checkout_changed;
  if (changed.length > 0)
    print(["yellow", `Your checkout changed while the agent ran: ${nameSome(changed)}`]);
}
