import * as z from "zod";

/** What the agent claims to have done. Nothing in it has been checked. */
export const agentReportSchema = z.object({
  files_changed: z.array(z.string().max(1000)).max(5000),
  checks: z.array(z.object({ command: z.string().max(2000), passed: z.boolean() })).max(100),
  /** Why it does not go on. */
  gave_up: z.string().max(2000).nullish(),
});

type AgentReport = z.infer<typeof agentReportSchema>;

export const REPORT_REQUEST = `End your last message with this block, filled in. List only the checks (tests, linters, builds) that you really ran, each by its exact command.
\`\`\`json
{"files_changed": ["path/from/root"], "checks": [{"command": "...", "passed": true}]}
\`\`\``;

/** Takes the report out of an agent's last message. Of several, the last counts. */
export function splitReport(message: string): { answer: string; report?: AgentReport } {
  const blocks = [...message.matchAll(/^ *```[\w-]* *\r?\n(\s*\{[^]*?)```/gm)];
  for (const block of blocks.reverse()) {
    const report = parseReport(block[1] ?? "");
    if (report) {
      const answer = message.slice(0, block.index) + message.slice(block.index + block[0].length);
      return { answer: answer.trim(), report };
    }
  }
  return { answer: message.trim() };
}

function parseReport(text: string): AgentReport | undefined {
  try {
    return agentReportSchema.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}
