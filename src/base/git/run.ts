import { spawn, spawnSync, type ChildProcessWithoutNullStreams } from "node:child_process";
import { existsSync } from "node:fs";
import { errnoOf, PatchgateError } from "../errors.ts";
import { HOOKS_OFF_CONFIG, HOOKS_OFF_ENV, namedHooksOff } from "./hooks-off.ts";
import { gitMissing, gitProgram } from "./program.ts";

/** Where git runs. Naming the git dir keeps a rewritten `.git` file from redirecting the call. */
export interface GitTarget {
  cwd: string;
  gitDir?: string;
  workTree?: string;
  env?: Record<string, string>;
  /** Ends every command that is given no signal of its own. */
  signal?: AbortSignal;
  /** What to do when git fails here, if not the usual. */
  repairHint?: string;
  /** Differs once a process that is running could find objects which a new one would not. */
  packsStamp?: () => string;
}

export interface GitOptions {
  input?: string | Buffer;
  env?: Record<string, string>;
  /** Settings for this call alone, as `key=value`. */
  config?: readonly string[];
  /** Exit codes besides 0 that are an answer, not a failure. */
  accept?: readonly number[];
  signal?: AbortSignal;
  /** Lets the repository's hooks run. */
  hooks?: boolean;
  /** Makes git the leader of a new process group. */
  detached?: boolean;
}

export interface GitResult {
  stdout: Buffer;
  stderr: string;
  exitCode: number;
}

/** A git failure that the caller did not expect. */
export class GitError extends PatchgateError {
  readonly stderr: string;

  constructor(target: GitTarget, args: readonly string[], stderr: string) {
    super(
      "WORKSPACE_PRECONDITION_FAILED",
      `git ${args[0]} failed in ${target.gitDir ?? target.cwd}: ${stderr}`,
      target.repairHint ?? "Check the repository with `git status` and `git fsck`, then try again.",
    );
    this.stderr = stderr;
  }
}

const KEPT_STDERR_CHARS = 4000;

const PINNED_CONFIG = [
  "core.fsmonitor=false", // It names a program, and its daemon writes below .git.
  "core.quotePath=false", // Paths in diffs stay readable.
  "core.longpaths=true", // On Windows, a file in a worktree may lie deeper than 260 characters.
  "gc.auto=0", // Nothing repacks behind our back.
  "maintenance.auto=false",
  "color.ui=false",
  ...HOOKS_OFF_CONFIG,
];

const PINNED_ENV = {
  GIT_LITERAL_PATHSPECS: "1", // `app/[id].tsx` is a name, not a pattern.
  GIT_OPTIONAL_LOCKS: "0", // Reading never rewrites the index.
  GIT_NO_REPLACE_OBJECTS: "1", // An id means its own content.
  GIT_NO_LAZY_FETCH: "1", // A partial clone is never filled in by us.
  GIT_ALLOW_PROTOCOL: "none", // The same, for versions of git that lack the variable above.
  GIT_TERMINAL_PROMPT: "0",
  LANGUAGE: "en", // Some refusals are recognised by their text.
  ...HOOKS_OFF_ENV,
};

/** The user's identity and choice of config files hold. Variables that redirect git or reshape its output do not. */
const KEPT_GIT_VARIABLE =
  /^GIT_(AUTHOR_|COMMITTER_|CONFIG_(GLOBAL|SYSTEM|NOSYSTEM|COUNT|KEY_|VALUE_)|EXEC_PATH)/;

let inherited: Record<string, string> | undefined;

function inheritedEnvironment(): Record<string, string> {
  inherited ??= Object.fromEntries(
    Object.entries(process.env).flatMap(([name, value]) =>
      value !== undefined && (!name.startsWith("GIT_") || KEPT_GIT_VARIABLE.test(name))
        ? [[name, value]]
        : [],
    ),
  );
  return inherited;
}

export interface GitCommand {
  argv: string[];
  cwd: string;
  env: Record<string, string>;
}

/** The one place where a git command line is put together. */
function gitCommand(target: GitTarget, args: readonly string[], options: GitOptions = {}): GitCommand {
  // Hooks are the user's programs: they get git as the user would run it.
  const pinned = options.hooks ? [] : PINNED_CONFIG;
  return {
    argv: [
      "git",
      ...(target.gitDir === undefined ? [] : [`--git-dir=${target.gitDir}`]),
      ...(target.workTree === undefined ? [] : [`--work-tree=${target.workTree}`]),
      ...[...pinned, ...(options.config ?? [])].flatMap((setting) => ["-c", setting]),
      ...args,
    ],
    cwd: target.cwd,
    env: { ...inheritedEnvironment(), ...(options.hooks ? {} : PINNED_ENV), ...target.env, ...options.env },
  };
}

/** Blocks for the output of a command that only looks something up. It is empty if git fails or cannot start. */
export function askGit(target: GitTarget, args: readonly string[]): string {
  const { argv, cwd, env } = gitCommand(target, args);
  const { status, stdout } = spawnSync(gitProgram(), argv.slice(1), {
    cwd,
    env,
    encoding: "utf8",
    maxBuffer: Infinity,
    windowsHide: true,
  });
  return status === 0 ? stdout : "";
}

export interface GitProcess extends Pick<ChildProcessWithoutNullStreams, "stdin" | "stdout"> {
  /** Settles once git has ended and its output is read. It rejects as `runGit` does, and may be left unawaited. */
  ended: Promise<Omit<GitResult, "stdout">>;
  process: ChildProcessWithoutNullStreams;
}

/** Starts git for a caller that streams its input or output. */
export function startGit(target: GitTarget, args: readonly string[], options: GitOptions = {}): GitProcess {
  const signal = options.signal ?? target.signal;
  signal?.throwIfAborted();
  const hooksOff = options.hooks ? [] : namedHooksOff((question) => askGit(target, question));
  const { argv, cwd, env } = gitCommand(target, [...hooksOff, ...args], options);
  const detached = options.detached && process.platform !== "win32";
  const git = spawn(gitProgram(), argv.slice(1), { cwd, env, signal, detached, windowsHide: true });
  let errors = "";
  git.stderr
    .setEncoding("utf8")
    .on("data", (text: string) => (errors = (errors + text).slice(-KEPT_STDERR_CHARS)));
  // Git may end without reading its input. Its exit says why.
  git.stdin.on("error", () => undefined);
  const ended = new Promise<Omit<GitResult, "stdout">>((resolve, reject) => {
    git.on("error", (error) => {
      if (signal?.aborted) return reject(signal.reason as Error);
      reject(
        errnoOf(error) === "ENOENT" && existsSync(cwd)
          ? gitMissing()
          : new GitError(target, args, error.message),
      );
    });
    git.once("close", (exitCode, killedBy) => {
      const stderr = errors.trim();
      if (exitCode !== null && (exitCode === 0 || options.accept?.includes(exitCode)))
        resolve({ stderr, exitCode });
      else reject(new GitError(target, args, stderr || `it ended with ${killedBy ?? exitCode}`));
    });
  });
  ended.catch(() => undefined);
  return { stdin: git.stdin, stdout: git.stdout, ended, process: git };
}

export async function runGit(
  target: GitTarget,
  args: readonly string[],
  options: GitOptions = {},
): Promise<GitResult> {
  const git = startGit(target, args, options);
  const output: Buffer[] = [];
  git.stdout.on("data", (chunk: Buffer) => output.push(chunk));
  git.stdin.end(options.input);
  return { ...(await git.ended), stdout: Buffer.concat(output) };
}

/** Git's output as text, without the final newline. For ids and names, never for content. */
export async function gitText(
  target: GitTarget,
  args: readonly string[],
  options?: GitOptions,
): Promise<string> {
  return (await runGit(target, args, options)).stdout.toString().replace(/\n$/, "");
}

/** The fields of a `-z` output. */
export async function gitFields(
  target: GitTarget,
  args: readonly string[],
  options?: GitOptions,
): Promise<string[]> {
  return (await runGit(target, args, options)).stdout.toString().split("\0").slice(0, -1);
}

/** A path in git's C-style quotes, for commands that read one to a line. */
export function quotePath(path: string): string {
  return `"${path.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
}
