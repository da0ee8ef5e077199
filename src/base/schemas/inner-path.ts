import * as z from "zod";

/** Relative, with forward slashes, and never above the top level or inside `.git`. */
function staysInside(path: string): boolean {
  const parts = path.split("/");
  return !/^([a-z]:|\/|~\/)|[\\\0]/i.test(path) && !parts.some((part) => /^(\.\.|\.git)$/i.test(part));
}

/** A path or glob below the top level. `./a/` and `a` are the same. */
export const innerPathSchema = z
  .string()
  .overwrite((path) => path.replace(/^(\.\/)+|(?<=[^/])\/+$/g, ""))
  .refine((path) => path !== "" && path !== "." && staysInside(path), {
    error: "must be a path below the repository's top level, with forward slashes and without .. or .git",
  });
