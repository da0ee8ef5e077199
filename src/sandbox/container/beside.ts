import { exportLines, shellCommand } from "../../base/shell.ts";
import { startChild } from "../../base/process/child.ts";
import type { Program } from "../environment.ts";
import type { Container } from "./container.ts";
import { askEngine, clientCommand } from "./engine.ts";
import { TREE } from "./layout.ts";

/** PostgreSQL refuses to run as root. Steps have no capabilities, so their clean-up cannot end another user's processes. */
const NOBODY = "--user=65534:65534";

/** Starts a program that runs beside the steps, and cannot write their files. Stopping one stops them all. */
export function startBeside(
  { blueprint: { engine }, name }: Container,
  argv: readonly string[],
  variables: Record<string, string>,
): Program {
  const child = startChild(clientCommand(engine, ["exec", "--interactive", NOBODY, name, "sh", "-s"]));
  const exports = exportLines(variables);
  // The variables may be secret, and so are no arguments.
  const script = [
    ...exports,
    "export HOME=$(mktemp -d)",
    `cd ${TREE}`,
    `exec ${shellCommand(argv)} </dev/null`,
  ];
  child.stdin.end(`${script.join("\n")}\n`);
  async function stop(): Promise<boolean> {
    await askEngine(engine, ["exec", NOBODY, name, "sh", "-c", "kill -KILL -1"], { timeout: 10_000 });
    return child.stop();
  }
  return { id: child.id, outputs: [child.stdout, child.stderr], exit: child.exit, stop };
}
