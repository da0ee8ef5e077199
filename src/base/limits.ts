export const MIB = 1024 * 1024;

export const MAX_PATCH_BYTES = 8 * MIB;
export const MAX_PATCH_FILES = 5000;

/** One MCP message. It leaves room for the JSON escapes of the largest patch. */
export const MAX_MESSAGE_BYTES = 32 * MIB;

export const DAY_MS = 24 * 60 * 60 * 1000;

export const MAX_ACTIVE_RUNS = 8;
export const MAX_QUEUED_RUNS = 64;

export const DEFAULT_WAIT_SECONDS = 20;
export const MAX_WAIT_SECONDS = 50;

/** How long a call waits for a person. It leaves the action 10 of the 50 s that a call may take. */
export const ANSWER_WAIT_MS = 40_000;

/** How long a write waits for another writer or for git's index lock. */
export const LOCK_WAIT_MS = 20_000;

/** The most rounds that an agent's repair loop may have. */
export const MAX_ROUNDS = 10;
