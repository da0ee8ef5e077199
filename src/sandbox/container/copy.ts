import type { Instance } from "../environment.ts";
import type { Container } from "./container.ts";
import type { Contents } from "./manifest.ts";
import type { Touched } from "./survey.ts";

/** A worktree's files in a container, ready for a step. */
export interface Copy extends Pick<Instance, "warm"> {
  container: Container;
  contents: Contents;
  /** Since the files were sent. Undefined while a program runs, and if it could not be found out. */
  touched: Touched | undefined;
  /** It holds only the files of a cache's key, for now. */
  isNarrow?: boolean;
  /** Never throws. */
  close(): Promise<void>;
}
