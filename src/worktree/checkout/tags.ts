export const LIST_TAGS = [
  "for-each-ref",
  "--format=%(objecttype)%(*objecttype) %(objectname) %(refname)",
  "refs/tags",
];

/** `<id> <ref>` for each tag of a commit in the output of `LIST_TAGS`. A tag of a blob would show its content. */
export function tagsIn(listing: string): string[] {
  return listing.match(/(?<=^(?:tag)?commit ).*/gm) ?? [];
}
