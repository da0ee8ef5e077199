import { Readable, Writable } from "node:stream";
import * as acp from "@agentclientprotocol/sdk";
import * as z from "zod";
import { PatchgateError } from "../../../base/errors.ts";
import { badProtocol, reported } from "../failure.ts";
import type { AgentProcess } from "../process.ts";
import type { Adapter, Session } from "../session.ts";
import type { AcpProfile } from "./profiles.ts";
import { AcpToolCalls } from "./tool-calls.ts";

const { agent: toAgent, client: toClient } = acp.methods;

// Outside the stable protocol, and agents differ in how much of the turn it covers.
const usageSchema = z.object({ usage: z.object({ inputTokens: z.number(), outputTokens: z.number() }) });

export function acpAdapter(profile: AcpProfile): Adapter {
  return {
    setAside: profile.setAside ?? [],
    async run(session) {
      const { args, env, home } = profile.launch(session);
      const agent = session.start(args, env, home);
      const calls = new AcpToolCalls(session);
      const stream = acp.ndJsonStream(
        Writable.toWeb(agent.child.stdin),
        Readable.toWeb(agent.child.stdout) as ReadableStream<Uint8Array>,
      );
      try {
        await acp
          .client({ name: "patchgate" })
          .onRequest(toClient.session.requestPermission, ({ params }) => calls.decide(params))
          .onNotification(toClient.session.update, ({ params }) => follow(session, calls, params.update))
          .connectWith(stream, (peer) => converse(session, agent, peer));
      } catch (error) {
        if (error instanceof PatchgateError) throw error;
        if (!(error instanceof acp.RequestError)) throw await agent.crash();
        const data = error.data === undefined ? "" : ` ${JSON.stringify(error.data)}`;
        throw reported(session.executor, error.message + data);
      }
    },
  };
}

async function converse(session: Session, agent: AgentProcess, peer: acp.ClientContext): Promise<void> {
  const { executor, transcript } = session;
  const sessionId = await openSession(session, agent, peer);
  transcript.threadId = sessionId;
  session.active();

  const prompts: Promise<acp.PromptResponse>[] = [];
  const prompt = async (text: string): Promise<void> => {
    const sent = peer.request(toAgent.session.prompt, { sessionId, prompt: [{ type: "text", text }] });
    sent.catch(() => undefined);
    prompts.push(sent);
  };
  await prompt(session.prompt({ resumed: false }));
  // The protocol has no steering. An agent with that ability takes a second prompt into the running turn.
  session.steer = prompt;
  session.cancel = () => peer.notify(toAgent.session.cancel, { sessionId });

  for (const sent of prompts) {
    const response = await sent;
    const { usage } = usageSchema.safeParse(response).data ?? {};
    if (usage)
      Object.assign(transcript.usage, { input_tokens: usage.inputTokens, output_tokens: usage.outputTokens });
    if (response.stopReason !== "end_turn")
      throw reported(executor, `it stopped with ${response.stopReason}.`);
  }
  session.steer = undefined;
  transcript.endMessage();
}

/** Always a new one. A session is tied to its folder: OpenCode goes on working there after a load or a fork. */
async function openSession(
  { executor, assignment }: Session,
  agent: AgentProcess,
  peer: acp.ClientContext,
): Promise<string> {
  const greeted = peer.request(toAgent.initialize, { protocolVersion: acp.PROTOCOL_VERSION });
  const { protocolVersion } = await agent.answer(toAgent.initialize, greeted);
  // An agent that lacks our version answers with its own, and leaves it to the client to hang up.
  if (protocolVersion !== acp.PROTOCOL_VERSION) {
    throw badProtocol(
      executor,
      `it speaks version ${protocolVersion} of ACP, and Patchgate version ${acp.PROTOCOL_VERSION}.`,
    );
  }
  const opened = peer.request(toAgent.session.new, { cwd: assignment.worktree, mcpServers: [] });
  return (await agent.answer(toAgent.session.new, opened)).sessionId;
}

function follow(session: Session, calls: AcpToolCalls, update: acp.SessionUpdate): void {
  const { transcript } = session;
  session.active();
  if (update.sessionUpdate === "agent_message_chunk" && update.content.type === "text") {
    transcript.stream(update.content.text);
  } else if (update.sessionUpdate === "tool_call" || update.sessionUpdate === "tool_call_update") {
    transcript.endMessage();
    calls.update(update);
    session.overspent = (transcript.usage.cost_usd ?? 0) > session.assignment.budgetUsd;
  } else if (update.sessionUpdate === "usage_update" && update.cost?.currency === "USD") {
    session.charge(update.cost.amount);
  }
}
