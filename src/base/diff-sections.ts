/**
 * Git's own diff, cut into one text for each changed path, in git's order. No line of content can pass for
 * a header, since each starts with a sign or a space.
 */
export function splitPatch(patch: string): string[] {
  const sections: string[] = [];
  let previousHeader: string | undefined;
  for (const section of patch.split(/(?<=\n)(?=diff --git )/)) {
    const [header] = section.split("\n", 1);
    // A path whose type changed is printed twice: as removed, then as added.
    if (section !== "") sections.push(header === previousHeader ? sections.pop() + section : section);
    previousHeader = header;
  }
  return sections;
}
