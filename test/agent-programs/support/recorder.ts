import { writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { startChild } from "../../../src/base/process/child.ts";

/** A `launch` that notes both sides of the conversation, for test/agents/executors/replay.mjs. */
export function recorder() {
  const lines: string[] = [];
  const places = { "{home}": process.env.HOME!, "{agents}": fileURLToPath(new URL("..", import.meta.url)) };
  const tap = (stream, method, side) => {
    const original = stream[method].bind(stream);
    let pending = "";
    stream[method] = (chunk, ...rest) => {
      const whole = (pending + Buffer.from(chunk ?? "").toString()).split("\n");
      pending = whole.pop()!;
      lines.push(...whole.filter((line) => line.startsWith("{")).map((line) => `{"${side}":${line}}\n`));
      return original(chunk, ...rest);
    };
  };
  return {
    launch: (command) => {
      places["{repo}"] = command.cwd;
      const child = startChild(command);
      tap(child.stdin, "write", "client");
      tap(child.stdout, "push", "agent");
      return child;
    },
    save(name) {
      const text = Object.entries(places).reduce(
        (scrubbed, [placeholder, path]) => scrubbed.replaceAll(path, placeholder),
        // The menu of slash commands is long, and nothing reads it.
        lines.filter((line) => !line.includes("available_commands_update")).join(""),
      );
      writeFileSync(new URL(`../../fixtures/transcripts/${name}.jsonl`, import.meta.url), text);
    },
  };
}
