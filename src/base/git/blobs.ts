import { openCatFile } from "./cat-file.ts";
import { splitRecords } from "./records.ts";
import { startGit, type GitTarget } from "./run.ts";

export interface Blob {
  size: number;
  /** Absent when the blob is past the limit. */
  content?: Buffer;
}

export interface Blobs extends Disposable {
  /** Undefined when the object is missing. */
  read(oid: string): Promise<Blob | undefined>;
}

/** Reads blobs of unknown size in bounded memory: it asks for the size first, and keeps nothing. */
export function openBlobs(target: GitTarget, maxBytes: number): Blobs {
  const contents = openCatFile(target);
  const check = startGit(target, ["cat-file", "--batch-check=%(objectsize)"]);
  const sizes = splitRecords(check.stdout, "\n");
  return {
    async read(oid) {
      check.stdin.write(`${oid}\n`);
      const size = Number((await sizes.next()).value);
      if (Number.isNaN(size)) return undefined;
      return { size, content: size > maxBytes ? undefined : (await contents.read(oid))?.content };
    },
    [Symbol.dispose]() {
      contents.close();
      check.stdin.end();
    },
  };
}
