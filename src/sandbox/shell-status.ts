import type { Exit } from "../base/process/child.ts";

/** Linux's numbers on x86 and Arm, whatever this machine is. */
const SIGNAL_NAMES = "HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM".split(" ");

/**
 * A shell, and bubblewrap, report a signal as 128 plus its number. A program may also exit with such a code, but in
 * doubt the result must not be a FAIL.
 */
export function exitOfStatus(code: number): Exit {
  const signal = SIGNAL_NAMES[code - 129];
  return signal === undefined ? { kind: "exit", code } : { kind: "signal", signal: `SIG${signal}` };
}
