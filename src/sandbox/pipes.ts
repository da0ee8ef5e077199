import { randomUUID } from "node:crypto";
import { closeSync, constants, openSync, unlinkSync } from "node:fs";
import { Socket } from "node:net";
import { join } from "node:path";
import { outputOf } from "../base/process/output.ts";

// Node's own pipes are sockets, on which Linux fails `echo > /dev/stderr`. macOS does not, and there Node would never
// see the end of a named pipe.

export interface Pipe {
  readEnd: Socket;
  writeEnd: number;
  /** Call it once the child has its copy. */
  closeWriteEnd(): void;
}

/** Gives real pipes on Linux. It takes a program to make one, so it makes `batch` at a time, in the private `folder`. */
export function pipeMaker(folder: string, batch: number): () => Promise<Pipe | undefined> {
  const unused: string[] = [];
  return async () => {
    if (process.platform !== "linux") return undefined;
    if (unused.length === 0) {
      const paths = Array.from({ length: batch }, () => join(folder, randomUUID()));
      await outputOf("mkfifo", paths, { env: { PATH: `/usr/bin:/bin:${process.env["PATH"]}` } });
      unused.push(...paths);
    }
    const path = unused.pop() ?? "";
    const fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
    const writeEnd = openSync(path, constants.O_WRONLY);
    unlinkSync(path);
    const readEnd = new Socket({ fd, readable: true, writable: false });
    return { readEnd, writeEnd, closeWriteEnd: () => closeSync(writeEnd) };
  };
}
