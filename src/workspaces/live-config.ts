import { messageOf } from "../base/errors.ts";
import type { Config } from "./config-schema.ts";
import { readConfigText } from "./config-text.ts";
import { parseConfig } from "./config.ts";
import type { ConfigLocation } from "./locations.ts";

export interface LiveConfig {
  config: Config;
  /** Why the file cannot be used as it is now. `config` is then the last good one. */
  problem?: string;
}

/** Loads the configuration, which must be good, and gives a function that follows every later change to its file. */
export function watchConfig(
  location: ConfigLocation,
  onProblem: (message: string) => void,
): () => LiveConfig {
  let text = readConfigText(location);
  let config = parseConfig(location.file, text);
  let reported: string | undefined;
  return () => {
    try {
      const current = readConfigText(location);
      // Some editors empty or remove the file for a moment while they save. That must not switch off its restrictions.
      if (current.trim() === "" && current !== text) throw new Error(`${location.file} is empty or gone.`);
      if (current !== text) config = parseConfig(location.file, current);
      text = current;
      reported = undefined;
      return { config };
    } catch (error) {
      const problem = `The configuration is broken, so the last good one stays in force. ${messageOf(error)}`;
      if (problem !== reported) onProblem(problem);
      reported = problem;
      return { config, problem };
    }
  };
}
