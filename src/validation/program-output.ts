import { text } from "node:stream/consumers";
import type { Program } from "../sandbox/environment.ts";

/** Waits for a helper program that prints little. `printed` has the whole of each of its outputs. */
export async function outputOf(program: Program): Promise<{ code?: number; printed: string[] }> {
  const [end, ...printed] = await Promise.all([program.exit, ...program.outputs.map((each) => text(each))]);
  return { code: end.kind === "exit" ? end.code : undefined, printed };
}
