import { Writable } from "node:stream";
import { RUN } from "./layout.ts";
import { INPUT } from "./shell-loop.ts";
import type { Shell } from "./shell.ts";

// A program's own shell is busy while it runs, so its input goes through the shell for files. Each piece becomes a
// numbered file, which a loop beside the program passes on. An empty piece ends the input.

const piecesOf = ({ name }: Shell): string => `${RUN}/${name}/pieces`;

/** For the start of the program's script. */
export function inputSetup(shell: Shell): string {
  const pieces = piecesOf(shell);
  return `mkdir -p ${pieces}; rm -f ${pieces}/pipe; mkfifo ${pieces}/pipe
(
  pg_next=0
  while :; do
    until [ -e ${pieces}/$pg_next ]; do sleep 0.1; done
    [ -s ${pieces}/$pg_next ] || exit
    cat ${pieces}/$pg_next; rm ${pieces}/$pg_next; pg_next=$((pg_next + 1))
  done
) >${pieces}/pipe 2>/dev/null &
exec <${pieces}/pipe`;
}

/** `run` runs a script in the shell for files. */
export async function openInput(shell: Shell, run: Shell["run"]): Promise<Writable> {
  const pieces = piecesOf(shell);
  await run(`rm -rf ${pieces}; mkdir -p ${pieces}`);
  let count = 0;
  const send = (piece: Buffer, done: (error?: Error) => void): void =>
    void run(`mv ${INPUT} ${pieces}/${count++}`, piece).then(() => done(), done);
  const input = new Writable({
    write: (piece: Buffer, _, done) => (piece.length === 0 ? done() : send(piece, done)),
    final: (done) => send(Buffer.alloc(0), done),
  });
  return input.on("error", () => undefined);
}
