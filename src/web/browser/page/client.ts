import { useEffect, useState } from "preact/hooks";
import type { ErrorBody } from "../../../base/errors.ts";
import type { PageCommand, Reads } from "../../review/api.ts";

/** A refusal of Patchgate's, of the guard's, or the page's own word for a server that is gone. */
export interface Refusal extends Omit<ErrorBody, "code"> {
  code: string;
}

type Reply<Result> = Result & { recovered?: string[] };

const UNREACHABLE: Refusal = {
  code: "UNREACHABLE",
  message: "The review server does not answer.",
  hint:
    location.protocol === "https:"
      ? "Check that `patchgate serve` and its tunnel are running."
      : "Start `patchgate review` again, and open its new link.",
  details: {},
};

/** The server may have stopped before a command took effect, or after. */
const UNANSWERED: Refusal = {
  ...UNREACHABLE,
  message: "The review server did not answer, so this page cannot tell whether it was done.",
};

async function request(path: string, args?: object): Promise<{ text: string } | { error: Refusal }> {
  const token = sessionStorage.getItem("token");
  try {
    const response = await fetch(`/api/${path}`, {
      headers: token ? { authorization: `Bearer ${token}` } : {},
      ...(args && { method: "POST", body: JSON.stringify(args) }),
    });
    if (response.ok) return { text: await response.text() };
    const refused = (await response.json()) as { error: Refusal };
    // The server then asks for a pairing code at this very address.
    if (refused.error.code === "NOT_PAIRED") location.reload();
    return refused;
  } catch {
    return { error: args ? UNANSWERED : UNREACHABLE };
  }
}

/**
 * `changed` follows every command. `recovered` carries what a call recovered on its way, which is told only once.
 * `question` opens a dialog, and `place` shows a place in the diff.
 */
export const events = new EventTarget();

function parse<Result>(text: string): Result {
  const reply = JSON.parse(text) as Reply<Result>;
  if (reply.recovered) events.dispatchEvent(new CustomEvent("recovered", { detail: reply.recovered }));
  return reply;
}

/** For a command that changes nothing that is shown. */
export async function post({ operation, ...args }: PageCommand): Promise<Reading<Record<string, unknown>>> {
  const reply = await request(operation, args);
  return "error" in reply ? reply : { data: parse(reply.text) };
}

export async function send(command: PageCommand): Promise<Reading<Record<string, unknown>>> {
  const reply = await post(command);
  events.dispatchEvent(new Event("changed"));
  return reply;
}

const pathOf = (name: keyof Reads, argument: string): string => `${name}?q=${encodeURIComponent(argument)}`;

export async function read<Name extends keyof Reads>(
  name: Name,
  argument: string,
): Promise<Reading<Reads[Name]>> {
  const reply = await request(pathOf(name, argument));
  return "error" in reply ? reply : { data: parse(reply.text) };
}

export interface Reading<Result> {
  data?: Result;
  error?: Refusal;
}

export const POLL_MS = 1000;

/**
 * Reads from the server: once, and again when `refresh` changes, or every second if it is `"poll"`.
 * The last data stays until newer data arrives, and an unchanged answer draws nothing. Without an argument, it waits.
 */
export function useRead<Name extends keyof Reads>(
  name: Name,
  argument: string | undefined,
  refresh = "",
): Reading<Reads[Name]> {
  const [reading, setReading] = useState<Reading<Reads[Name]>>({});
  useEffect(() => {
    if (argument === undefined) return undefined;
    const path = pathOf(name, argument);
    let timer: number | undefined;
    let newest = 0;
    let shown: string | undefined;

    async function load(): Promise<void> {
      window.clearTimeout(timer);
      const turn = ++newest;
      const reply = await request(path);
      if (turn !== newest) return;
      if ("error" in reply) setReading(({ data }) => ({ data, error: reply.error }));
      else if (reply.text !== shown) setReading({ data: parse(reply.text) });
      shown = "text" in reply ? reply.text : undefined;
      // A wrong token stays wrong, and each try would be a line in the ledger.
      const hopeless = "error" in reply && reply.error.code === "WRONG_TOKEN";
      if (refresh === "poll" && !hopeless) timer = window.setTimeout(reread, POLL_MS);
    }
    const reread = (): void => void load();

    reread();
    if (refresh === "poll") events.addEventListener("changed", reread);
    return () => {
      newest++;
      window.clearTimeout(timer);
      events.removeEventListener("changed", reread);
    };
  }, [name, argument, refresh]);
  return reading;
}
