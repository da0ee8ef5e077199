import { createSite } from "../../support/gate.ts";
import { createRepo } from "../../support/repo.ts";
import { connectAgent } from "../../agents/supervision/support.ts";
import { AGENTS } from "./agents.ts";
import { scriptedModel } from "./model.ts";

/** The built server, with a real agent as its executor `agent` and under its own name, and that agent's model. */
export async function openAgent(type, steps, { repo = createRepo(), policy = {}, entry = {} }: any = {}) {
  const model = await scriptedModel(steps);
  const agent = { type, ...AGENTS[type](process.env.HOME, model.url), ...entry };
  const site = createSite(repo, { sandbox: "required", ...policy }, { executors: { agent, [type]: agent } });
  return { ...(await connectAgent(site)), model };
}
