/** The one volume of a container. */
export const VOLUME = "/patchgate";
export const TREE = `${VOLUME}/tree`;
export const HOME = `${VOLUME}/home`;
/** The repository from which the tree's `.git` is made anew. */
export const GIT = `${VOLUME}/git`;
/** Our own files. No saved volume holds them. */
export const RUN = `${VOLUME}/run`;

/** What our scripts need in the image besides `sh`. BusyBox has them all. */
export const REQUIRED_PROGRAMS =
  "cat chmod cmp cp cut du find grep gzip head ln mkdir mv rm rmdir sleep sort stat tar touch tr uniq xargs";
