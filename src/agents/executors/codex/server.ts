import * as z from "zod";
import type { PatchgateError } from "../../../base/errors.ts";
import type { Executor } from "../../../workspaces/executor-settings.ts";
import { badProtocol, reported } from "../failure.ts";
import type { AgentProcess } from "../process.ts";

export const APP_SERVER = ["app-server", "--stdio"];

const messageSchema = z.object({
  id: z.union([z.number(), z.string()]).optional(),
  method: z.string().optional(),
  params: z.unknown().optional(),
  result: z.unknown().optional(),
  error: z.object({ message: z.string() }).optional(),
});

type Message = z.infer<typeof messageSchema>;

/** The JSON-RPC conversation with one `codex app-server`. */
export class AppServer {
  /** Rejects when the program ends. */
  readonly lost: Promise<never>;
  onNotification: (method: string, params: unknown) => void = () => undefined;
  readonly #executor: Executor;
  readonly #agent: AgentProcess;
  readonly #waiting = new Map<Message["id"], (reply: Message) => void>();
  #lastId = 0;

  constructor(executor: Executor, agent: AgentProcess) {
    this.#executor = executor;
    this.#agent = agent;
    this.lost = Promise.race([this.#read(), agent.ended()]).then(async () => {
      throw await agent.crash();
    });
    this.lost.catch(() => undefined);
  }

  async initialize(): Promise<void> {
    await this.request("initialize", { clientInfo: { name: "patchgate", version: "1" } }, z.unknown());
    this.#agent.send({ method: "initialized" });
  }

  async request<T>(method: string, params: object, schema: z.ZodType<T>): Promise<T> {
    const id = ++this.#lastId;
    const reply = new Promise<Message>((resolve) => this.#waiting.set(id, resolve));
    this.#agent.send({ id, method, params });
    const { result, error } = await this.#agent.answer(method, Promise.race([reply, this.lost]));
    if (error) throw reported(this.#executor, error.message);
    const parsed = schema.safeParse(result);
    if (!parsed.success) throw this.#unexpected(method, parsed.error);
    return parsed.data;
  }

  #unexpected(method: string, error: z.ZodError): PatchgateError {
    return badProtocol(
      this.#executor,
      `its answer to ${method} is not as expected. ${z.prettifyError(error)}`,
    );
  }

  async #read(): Promise<void> {
    for await (const event of this.#agent.events()) {
      const message = messageSchema.safeParse(event).data;
      if (!message) continue;
      const { id, method, params } = message;
      // Codex numbers its own requests from 0, so only the method tells one from a reply.
      if (method === undefined) this.#waiting.get(id)?.(message);
      else if (id === undefined) this.onNotification(method, params);
      else if (/^item\/(commandExecution|fileChange)\/requestApproval$/.test(method)) {
        this.#agent.send({ id, result: { decision: "decline" } });
      } else this.#agent.send({ id, error: { code: -32601, message: "Nobody is here to answer." } });
    }
  }
}
