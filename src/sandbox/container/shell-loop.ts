import { RUN } from "./layout.ts";
import { IDLE_SECONDS, LEASE_FUNCTIONS, LEASE_SECONDS } from "./lease.ts";

/**
 * Lines that may be sent at any time. Each is at most one character, so two readers can never each get a part of one.
 */
export const SIGNALS = { ping: "", terminate: "t", kill: "k" };

/** In a script: the file that holds its input, and those in which it can leave a note and name what `kill` ends. */
export const INPUT = '"$pg_own/input"';
export const NOTE = '"$pg_own/note"';
export const VICTIM = '"$pg_own/pid"';

const MARK = "PATCHGATE_SHELL";

/** A shell for `files` runs only our own scripts, which leave no process behind. */
export type Sharing = "files" | "programs";

/**
 * The `sh` that takes our scripts in a container, one at a time. A request is a line `run MARK SIZE`, the quoted
 * script in one line, and SIZE bytes of input. The answer is the script's output, and then a line that starts with
 * \x01 and MARK and holds its status and note. Each signal is answered with an empty line on the standard error.
 *
 * A script runs in the foreground, because a background job would pass an ignored SIGINT on to a step. Afterwards all
 * that it started is killed, also what has called `setsid`. A shell that has the container to itself kills every other
 * process. One that shares it kills those of its own session, and those that have inherited its mark.
 */
export const SHELL_LOOP = `${LEASE_FUNCTIONS}
pg_name=$1 pg_sharing=$2
pg_own=${RUN}/$pg_name
pg_nl='
'
mkdir -p "$pg_own" || exit
set --
trap : HUP INT TERM
pg_kill() {
  [ "$pg_sharing" ] || { kill -$1 -1; return; }
  read -r pg_self pg_rest </proc/self/stat
  pg_signal=$1 pg_marked=" $(cd /proc && grep -ls "${MARK}=$pg_name" [0-9]*/environ | tr '\\n' ' ')"
  for pg_file in /proc/[0-9]*/stat; do
    read -r pg_pid pg_rest <$pg_file || continue
    set -- \${pg_rest##*) }
    case $pg_marked in *" $pg_pid/"*) ;; *) [ "$4" = $$ ] || continue ;; esac
    [ $pg_pid = $$ ] || [ $pg_pid = $pg_self ] || kill -$pg_signal $pg_pid
  done
}
pg_listen() {
  trap '' HUP TERM
  while read -r pg_line; do
    pg_lease ${LEASE_SECONDS}
    echo >&2
    case $pg_line in
      ${SIGNALS.terminate}) pg_kill TERM ;;
      ${SIGNALS.kill}) read -r pg_pid <${VICTIM} && kill -KILL "$pg_pid" ;;
    esac 2>/dev/null
  done
  pg_lease 0
  kill -KILL -1
}
exec 3<&0
while read -r pg_verb pg_mark pg_size; do
  pg_lease ${LEASE_SECONDS}
  echo >&2
  if [ "$pg_verb" = rest ]; then
    pg_lease ${IDLE_SECONDS}
    printf '\\001%s 0\\n' "$pg_mark"
    exit
  fi
  [ "$pg_verb" = run ] || continue
  read -r pg_line
  eval "pg_script=$pg_line"
  if [ "$pg_size" = 0 ]; then : >${INPUT}; else head -c "$pg_size" >${INPUT}; fi || exit
  : >${NOTE}
  : >${VICTIM}
  pg_listen <&3 &
  pg_listener=$!
  (export ${MARK}=$pg_name; eval "$pg_script") </dev/null 3<&-
  pg_status=$?
  { kill -KILL $pg_listener; [ "$pg_sharing" = files ] || pg_kill KILL; wait; } 2>/dev/null
  read -r pg_note <${NOTE}
  printf '\\001%s %s %s\\n' "$pg_mark" "$pg_status" "$pg_note"
done
pg_lease 0`;
