function withCrlf(content: Buffer): Buffer {
  return Buffer.from(content.toString("latin1").replaceAll("\n", "\r\n"), "latin1");
}

interface Versions {
  onDisk: Buffer;
  baseBlob: Buffer;
  candidateBlob: Buffer;
  /** The candidate as git would check it out. */
  checkedOut: Buffer;
}

/**
 * Git takes a file as unchanged with either line ending, when it converts endings. A checkout would then
 * rewrite every line. Lines that a patch does not touch keep their bytes, so the file keeps the ending it has.
 */
export function keepLineEnding({ onDisk, baseBlob, candidateBlob, checkedOut }: Versions): Buffer {
  const convertible = baseBlob.includes("\n") && !baseBlob.includes("\r") && !candidateBlob.includes("\r");
  if (!convertible) return checkedOut;
  if (checkedOut.equals(candidateBlob)) {
    return onDisk.length > baseBlob.length && onDisk.equals(withCrlf(baseBlob))
      ? withCrlf(candidateBlob)
      : checkedOut;
  }
  return onDisk.equals(baseBlob) && checkedOut.equals(withCrlf(candidateBlob)) ? candidateBlob : checkedOut;
}
