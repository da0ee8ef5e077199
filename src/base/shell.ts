/** A command as a person types it into a POSIX shell. Each word stays one word, whatever it holds. */
export function shellCommand(argv: readonly string[]): string {
  return argv
    .map((word) => (/^[\w./:+,@-][\w./:+,@=-]*$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`))
    .join(" ");
}

/** The lines of a shell script that set these variables. */
export function exportLines(variables: Record<string, string>): string[] {
  return Object.entries(variables).map(([name, value]) => `export ${name}=${shellCommand([value])}`);
}
