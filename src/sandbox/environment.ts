import type { Readable, Writable } from "node:stream";
import type { Repository } from "../base/git/repository.ts";
import type { Child, Exit } from "../base/process/child.ts";
import type { CacheStorage } from "../worktree/cache/base-caches.ts";
import type { PreparationKey } from "../worktree/cache/key.ts";
import type { Outputs } from "../worktree/cache/preparation-cache.ts";
import type { WorktreeSettings } from "../worktree/settings.ts";
import type { Worktree } from "../worktree/worktree.ts";
import type { EnvironmentFailure } from "./failure.ts";

/** Where programs run: in bubblewrap, in Seatbelt, in a container, or unconfined. */
export interface Environment {
  kind: "bubblewrap" | "seatbelt" | "container" | "unconfined";
  /** What programs get of the owner's variables, whether passed on or set. The values may be secret. */
  variables: Record<string, string>;
  /** Throws an `EnvironmentFailure` if a container cannot be had. */
  open(surroundings: Surroundings): Promise<Instance>;
}

/** Nothing may run, because the environment that is required is not to be had. */
export interface NoEnvironment {
  reason: string;
  fix: string;
}

/** The worktree that programs work in, and what they must be kept from. */
export interface Surroundings {
  worktree: {
    path: string;
    /** Holds the programs' home, which lasts as long as this folder does. */
    tempDir: string;
    /** What git in the worktree borrows from outside it. */
    readOnlyPaths: readonly string[];
  };
  /** The user's own. */
  repository: Pick<Repository, "root" | "commonDir">;
  stateDir: string;
  hiddenPaths: readonly string[];
  /** The worktree is warm. Its programs are commands, which may run side by side and share a loopback and temp folders. */
  isLive?: boolean;
  /** Services will run beside its steps, so all share one loopback. */
  hasServices?: boolean;
  copy?: CopyPlan;
}

/** What a container needs besides, since its programs work on a copy of the worktree. */
export interface CopyPlan {
  worktree: Pick<Worktree, "path" | "files" | "ignored">;
  settings: WorktreeSettings;
  signal: AbortSignal;
  /** Trusts nothing that an earlier run left. */
  fresh?: boolean;
}

/** An environment that is set up round one worktree. Unless it is live, it runs one step at a time. */
export interface Instance extends AsyncDisposable {
  /** The worktree's path, as programs see it. */
  root: string;
  /** The programs' home, as they see it. Outside a container, that is its real path. */
  home: string;
  inContainer?: boolean;
  /**
   * Starts at the top of the worktree. Once `exit` has settled, or for a live copy after `collect`, the worktree shows
   * what the program did to the tracked files.
   */
  start(argv: readonly string[], options: StartOptions): Promise<Program>;
  /** For a copy, since what steps make there never reaches this machine. */
  storage?: { outputs(key: PreparationKey): Outputs; caches(key: string): CacheStorage };
  /** For a warm copy, which can be lost while its worktree stays. */
  warm?: {
    isPrepared: boolean;
    /** Call it just before preparation runs, and its result once that has passed. What it made then stays. */
    watch(): Promise<() => Promise<void>>;
    /** Brings the copy to the worktree's files. While it `isInUse`, the files that programs have added stay. */
    refresh(worktree: CopyPlan["worktree"], isInUse: boolean): Promise<void>;
    /** Brings back what programs have changed or added. Gives a remark if something had to stay behind. */
    collect(): Promise<string | undefined>;
  };
  /** Whether a path of this machine is kept from the programs. */
  hides(path: string): boolean;
}

export interface StartOptions {
  /** It reaches the package registries or, where the owner or a container gives that, the whole network. */
  network: boolean;
  /** In a live instance, gives the program an `input`. */
  hasInput?: boolean;
  /** It runs beside the other programs, as a service does, and is not meant to change the worktree. */
  isBeside?: boolean;
  /** Puts the project's own tools first on PATH. */
  withProjectTools?: boolean;
  /** Changes the variables of this one program. */
  variables?: (given: Record<string, string>) => Record<string, string>;
}

/** A program whose output and exact end are wanted. */
export interface Program extends Pick<Child, "id" | "stop"> {
  /** Read them all. They end once every process that holds them has ended. */
  outputs: Readable[];
  input?: Writable;
  /** Each `host:port` that the proxy has refused it. */
  blocked?: ReadonlySet<string>;
  /** `unreported`: the sandbox failed, or was killed, before it could say how the program ended. */
  exit: Promise<
    Exit | { kind: "unreported"; wrapper: Exit } | { kind: "failed"; failure: EnvironmentFailure }
  >;
}
