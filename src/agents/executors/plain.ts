import { cp } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";
import { errnoOf } from "../../base/errors.ts";
import type { AgentProcess } from "./process.ts";
import type { Adapter, Session } from "./session.ts";

/** The owner's program: the prompt goes to its input, and its output is the answer. */
export const command: Adapter = {
  async run(session) {
    const prompt = session.prompt({ resumed: false });
    const values = { "{prompt}": asArgument(prompt), "{repo}": session.assignment.worktree };
    // One pass, so that a placeholder inside the prompt stays text.
    const args = session.executor.argv
      .slice(1)
      .map((argument) =>
        argument.replace(/\{prompt\}|\{repo\}/g, (name) => values[name as keyof typeof values]),
      );
    await readAnswer(session, session.start(args), prompt);
  },
};

/** DeepSeek Harness in its headless profile, which prints its last message and nothing else. */
export const dsh: Adapter = {
  // dsh loads it, and does not start when it sets one of dsh's own variables.
  setAside: [".env"],
  async run(session) {
    // The user's settings would override the permission mode, so dsh gets a home with only their login in it.
    const home = join(session.scratch, "dsh");
    const usersHome = session.env["DSH_HOME"] ?? join(homedir(), ".dsh");
    await cp(join(usersHome, ".credentials.yaml"), join(home, ".credentials.yaml"), {
      dereference: true,
    }).catch((error: unknown) => {
      if (errnoOf(error) !== "ENOENT") throw error;
    });
    const prompt = asArgument(session.prompt({ resumed: false }));
    const mode = session.assignment.access === "write" ? "workspace-write" : "read-only";
    const agent = session.start(["--profile", "headless", "--", "--", prompt], {
      DSH_HOME: home,
      DSH_PERMISSION_MODE: session.ownSandboxFails ? "danger-full-access" : mode,
    });
    await readAnswer(session, agent, "");
  },
};

async function readAnswer(session: Session, agent: AgentProcess, input: string): Promise<void> {
  agent.child.stdout.setEncoding("utf8").on("data", (text: string) => session.transcript.stream(text));
  for (const output of [agent.child.stdout, agent.child.stderr]) session.follow(output);
  agent.child.stdin.end(input);
  const exit = await agent.ended();
  if (exit.kind !== "exit" || exit.code !== 0) throw await agent.crash();
}

/** An argument cannot hold a NUL, which a failed step's output might. */
function asArgument(text: string): string {
  return text.replaceAll("\0", "\uFFFD");
}
