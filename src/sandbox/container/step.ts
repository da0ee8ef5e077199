import { PassThrough } from "node:stream";
import { setTimeout as delay } from "node:timers/promises";
import { messageOf } from "../../base/errors.ts";
import { exportLines, shellCommand } from "../../base/shell.ts";
import type { Program } from "../environment.ts";
import { EnvironmentFailure } from "../failure.ts";
import { exitOfStatus } from "../shell-status.ts";
import { MAX_PROCESSES, type Container } from "./container.ts";
import { TREE } from "./layout.ts";
import { NOTE, VICTIM } from "./shell-loop.ts";
import type { Shell } from "./shell.ts";

type End = Awaited<Program["exit"]>;

const GRACE_MS = 2000;

/** The kernel counts each kill for lack of memory and each refused fork, in either version of cgroups. */
const COUNT = `pg_count() {
  pg_kills=0 pg_forks=0
  for pg_file in memory.events memory/memory.oom_control pids.events pids/pids.events; do
    [ -r /sys/fs/cgroup/$pg_file ] && while read -r pg_key pg_value; do
      case $pg_file:$pg_key in memory*:oom_kill) pg_kills=$pg_value ;; pids*:max) pg_forks=$pg_value ;; esac
    done </sys/fs/cgroup/$pg_file
  done
}`;

interface Launch {
  argv: readonly string[];
  variables: Record<string, string>;
  /** A script that runs first, and may redirect the input. */
  setup: string;
}

/** Its note is an errno, or else the program's status, the kills and the refused forks. */
function scriptFor({ argv, variables, setup }: Launch): string {
  const exports = exportLines(variables);
  return `${COUNT}
trap : HUP INT TERM
cd ${TREE} || exit
${setup}
set -- ${shellCommand(argv)}
pg_count
pg_kills_before=$pg_kills pg_forks_before=$pg_forks
(
  read -r pg_pid pg_rest </proc/self/stat
  echo $pg_pid >${VICTIM}
  { echo 1000 >/proc/self/oom_score_adj; } 2>/dev/null
  ${exports.join("\n")}
  trap '[ -e "$1" ] && { [ -d "$1" ] || [ ! -x "$1" ]; } && echo EACCES >${NOTE} || echo ENOENT >${NOTE}' EXIT
  case $1 in */*) [ -f "$1" ] && [ -x "$1" ] ;; *) command -v -- "$1" >/dev/null ;; esac || exit
  exec "$@" 2>&1
)
pg_status=$?
pg_count
[ -s ${NOTE} ] || echo $pg_status $((pg_kills - pg_kills_before)) $((pg_forks - pg_forks_before)) >${NOTE}`;
}

/** `afterwards` runs before `exit` settles. */
export function startStep(
  container: Container,
  shell: Shell,
  launch: Launch,
  afterwards?: () => Promise<void>,
): Program {
  const { id, stdout } = shell.client;
  const output = new PassThrough();
  const resume = (): void => void stdout.resume();
  output.on("drain", resume).on("close", resume);
  const forward = (chunk: Buffer): void => {
    if (!output.destroyed && !output.write(chunk)) stdout.pause();
  };

  const ended = shell.stream(scriptFor(launch), Buffer.alloc(0), forward).finally(resume);
  const exit = ended
    .then(async ({ note }) => {
      container.giveBack(shell);
      await afterwards?.();
      return endOf(note, container.blueprint.settings.memory_mb);
    })
    .catch((error: unknown): End => ({ kind: "failed", failure: asFailure(error) }))
    .finally(() => output.end());

  const endsWithin = (ms: number): Promise<boolean> =>
    Promise.race([
      ended.then(
        () => true,
        () => true,
      ),
      delay(ms, false, { ref: false }),
    ]);
  async function stop(): Promise<boolean> {
    for (const signal of ["terminate", "kill", "kill"] as const) {
      if (await endsWithin(0)) break;
      shell.signal(signal);
      await endsWithin(GRACE_MS);
    }
    // Without its shell the container is removed, or its lease runs out.
    if (!(await endsWithin(0))) shell.end();
    await exit;
    return true;
  }
  return { id, outputs: [output], exit, stop };
}

export function endOf(note: string, memoryMb: number | undefined): End {
  if (note === "ENOENT" || note === "EACCES") return { kind: "spawn_error", message: note };
  const [code, kills, refusedForks] = /^(\d+) (\d+) (\d+)$/.exec(note)?.slice(1).map(Number) ?? [];
  // Something ended the shell that waited for the program.
  if (code === undefined) return { kind: "unreported", wrapper: { kind: "signal", signal: "SIGKILL" } };
  if (kills !== 0) {
    const failure = new EnvironmentFailure(
      "out_of_memory",
      `A process was killed for lack of memory${memoryMb ? `, at the container's limit of ${memoryMb} MiB` : ""}.`,
      memoryMb ? "If it needs more, raise `container.memory_mb`." : "Give the engine's machine more.",
    );
    return { kind: "failed", failure };
  }
  if (code !== 0 && refusedForks !== 0) {
    const problem = `The container's limit of ${MAX_PROCESSES} processes and threads was reached.`;
    const failure = new EnvironmentFailure("infrastructure_failed", problem, "Run fewer at once.");
    return { kind: "failed", failure };
  }
  return exitOfStatus(code);
}

function asFailure(error: unknown): EnvironmentFailure {
  if (error instanceof EnvironmentFailure) return error;
  const problem = `Its files could not be brought back from the container (${messageOf(error)}).`;
  return new EnvironmentFailure("infrastructure_failed", problem, "Start again.");
}
