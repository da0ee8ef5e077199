import type { Readable } from "node:stream";
import type { Child, Command } from "../../base/process/child.ts";

/** One turn of work for an agent. */
export interface Assignment {
  prompt: string;
  worktree: string;
  access: "read" | "write";
  model?: string;
  reasoningEffort?: string;
  budgetUsd: number;
  /** The conversation to go on with, if the agent still has it. */
  thread?: EarlierThread;
  /** The rules and the earlier exchange. It is put ahead of the prompt when no thread is resumed. */
  briefing?: string;
}

interface EarlierThread {
  id: string;
  /** Agents count cost over a whole thread. This much of it belongs to earlier turns. */
  costUsd: number;
  /** It is the user's own conversation, so nothing can stand in for it. */
  adopted: boolean;
}

/** What an agent needs of the user's home. `writable` names folders, and its configuration is only `readable`. */
export interface HomePaths {
  readable: string[];
  writable: string[];
}

/** Adapters start every program through this, so that the caller can record and confine it. */
export type AgentLaunch = (command: Command, home: HomePaths) => Child;

/** Where an agent's programs run. */
export interface Host {
  launch: AgentLaunch;
  /** From `agentEnvironment`. */
  env: Record<string, string>;
  /** A private folder outside the worktree, which the agent may write. */
  scratch: string;
}

export interface Supervision extends Host {
  /** A private folder that the agent may not write. */
  holding: string;
  /** Patchgate's sandbox confines the agent, and does not let it start one of its own. */
  ownSandboxFails?: boolean;
  /** Interrupts the agent. */
  signal: AbortSignal;
  /** The queue of steering instructions. Each is removed once the agent has it, so any that remain came too late. */
  steering: string[];
  /** One line for each thing that the agent says or does. */
  progress(line: string): void;
  /** In place of those lines, the output of an agent that streams no events. It must be read to its end. */
  follow(output: Readable): void;
}
