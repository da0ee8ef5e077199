import * as z from "zod";
import { PatchgateError } from "../../../base/errors.ts";
import type { AppServer } from "./server.ts";

const pageSchema = z.object({
  data: z.array(
    z.object({
      model: z.string(),
      isDefault: z.boolean(),
      supportedReasoningEfforts: z.array(z.object({ reasoningEffort: z.string() })),
    }),
  ),
  nextCursor: z.string().nullish(),
});

type Model = z.infer<typeof pageSchema>["data"][number];

interface Routing {
  /** The caller's choices. */
  model: string | undefined;
  effort: string | undefined;
  /** From the user's Codex configuration. */
  configuredModel: string | undefined;
  customProvider: boolean;
}

/** Codex lists OpenAI's models whatever the provider, so a custom provider's model cannot be checked. */
export async function checkRouting(server: AppServer, routing: Routing): Promise<void> {
  const { model, effort, configuredModel, customProvider } = routing;
  if (model === undefined && effort === undefined) return;
  const models = await listModels(server);
  const name = model ?? configuredModel;
  const chosen = models.find((listed) => (name === undefined ? listed.isDefault : listed.model === name));
  if (!chosen) {
    if (model === undefined || customProvider) return;
    const names = models.map((listed) => listed.model);
    throw refusal(`Codex has no model ${model}.`, names);
  }
  const efforts = chosen.supportedReasoningEfforts.map(({ reasoningEffort }) => reasoningEffort);
  if (effort !== undefined && !efforts.includes(effort)) {
    throw refusal(`The model ${chosen.model} has no reasoning effort ${effort}.`, efforts);
  }
}

async function listModels(server: AppServer): Promise<Model[]> {
  const models: Model[] = [];
  let cursor: string | null | undefined;
  do {
    const page = await server.request("model/list", { includeHidden: true, cursor }, pageSchema);
    models.push(...page.data);
    cursor = page.nextCursor;
  } while (cursor);
  return models;
}

function refusal(message: string, choices: string[]): PatchgateError {
  return new PatchgateError("UNSUPPORTED_ACTION", message, `Choose one of ${choices.join(", ")}.`, {
    choices,
  });
}
