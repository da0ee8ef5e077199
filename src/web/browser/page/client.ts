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
      ? "Check that `patchgate serve` and its tunnel are running. What you type is kept."
      : "Start `patchgate review` again, and open its new link. What you type is kept.",
  details: {},
};

/** The server may have stopped before a command took effect, or after. */
const UNANSWERED: Refusal = {
  ...UNREACHABLE,
  message: "The review server did not answer, so this page cannot tell whether it was done.",
};

export interface Reading<Result> {
  data?: Result;
  error?: Refusal;
}

/** A connection can hang without ever failing. No answer of the server's takes this long. */
const TIMEOUT_MS = 70_000;
const COMMAND_TRIES = 3;

/** The pause before a request is sent again, after it has failed so many times in a row. */
export function retryDelay(failures: number): number {
  return Math.min(125 * 2 ** failures, 8000);
}

export async function request<Result>(
  path: string,
  init: Omit<RequestInit, "headers"> & { headers?: Record<string, string> } = {},
): Promise<Reading<Result>> {
  const token = sessionStorage.getItem("token");
  try {
    const response = await fetch(`/api/${path}`, {
      ...init,
      headers: { ...init.headers, ...(token && { authorization: `Bearer ${token}` }) },
      signal: AbortSignal.any([AbortSignal.timeout(TIMEOUT_MS), ...(init.signal ? [init.signal] : [])]),
    });
    if (response.ok) return { data: noticeRecovery((await response.json()) as Result) };
    const { error } = (await response.json()) as { error: Refusal };
    // The server then asks for a pairing code at this very address.
    if (error.code === "NOT_PAIRED") location.reload();
    // A tunnel may answer with JSON of its own.
    return { error: typeof error.hint === "string" ? error : UNREACHABLE };
  } catch {
    return { error: UNREACHABLE };
  }
}

/**
 * `answered` follows every command that reached the server. `recovered` carries what a call recovered on its way,
 * which is told only once. `question` opens a dialog, and `place` shows a place in the diff.
 */
export const events = new EventTarget();

export function noticeRecovery<Result>(result: Result): Result {
  const detail = (result as Reply<Result> | undefined)?.recovered;
  if (detail) events.dispatchEvent(new CustomEvent("recovered", { detail }));
  return result;
}

/** The server carries a command out once, however often it arrives under one key. */
export async function send({ operation, ...args }: PageCommand): Promise<Reading<Record<string, unknown>>> {
  const init = {
    method: "POST",
    body: JSON.stringify(args),
    headers: { "idempotency-key": crypto.randomUUID() },
  };
  for (let tries = 1; ; tries++) {
    const reply = await request<Record<string, unknown>>(operation, init);
    if (reply.error !== UNREACHABLE) {
      events.dispatchEvent(new Event("answered"));
      return reply;
    }
    if (tries === COMMAND_TRIES) return { error: UNANSWERED };
    await new Promise((resolve) => setTimeout(resolve, retryDelay(tries)));
  }
}

/**
 * Reads from the server once, and again when `refresh` changes. A read that gets no answer is repeated until it does.
 * The last data stays until newer data arrives. Without an argument, it waits.
 */
export function useRead<Name extends keyof Reads>(
  name: Name,
  argument: string | undefined,
  refresh = "",
): Reading<Reads[Name]> {
  const [reading, setReading] = useState<Reading<Reads[Name]>>({});
  useEffect(() => {
    if (argument === undefined) return undefined;
    const path = `${name}?q=${encodeURIComponent(argument)}`;
    const stop = new AbortController();
    let timer: number | undefined;
    async function load(failures: number): Promise<void> {
      const reply = await request<Reads[Name]>(path, { signal: stop.signal });
      if (stop.signal.aborted) return;
      const mayPass = reply.error === UNREACHABLE || reply.error?.code === "REPOSITORY_BUSY";
      if (!mayPass || failures > 0) setReading(({ data }) => ({ data, ...reply }));
      if (mayPass) timer = window.setTimeout(() => void load(failures + 1), retryDelay(failures + 1));
    }
    void load(0);
    return () => {
      stop.abort();
      window.clearTimeout(timer);
    };
  }, [name, argument, refresh]);
  return reading;
}
