const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

const waiting = new Set<() => void>();
let received: NodeJS.Signals | undefined;

function onSignal(signal: NodeJS.Signals): void {
  received = signal;
  for (const hurry of waiting) hurry();
}

/**
 * Keeps Ctrl-C and a host's SIGTERM from ending this process until the result is disposed.
 * `hurry` is called when one comes, and the signal takes effect once nothing holds it off.
 */
export function holdOffTermination(hurry: () => void): Disposable {
  if (waiting.size === 0) for (const signal of SIGNALS) process.on(signal, onSignal);
  waiting.add(hurry);
  return {
    [Symbol.dispose]() {
      waiting.delete(hurry);
      if (waiting.size > 0) return;
      for (const signal of SIGNALS) process.off(signal, onSignal);
      if (received) process.kill(process.pid, received);
      received = undefined;
    },
  };
}
