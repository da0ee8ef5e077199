import ignore, { type Ignore } from "ignore";
import type { PatchReport } from "./report.ts";

const TEST_FOLDERS = "test tests __tests__ testing testdata test[-_]* spec specs *fixture*".split(" ");

/** Of two patterns that match a path, the later decides. */
const SECRET_BY_DEFAULT = [
  ..."id_rsa id_dsa id_ecdsa id_ecdsa_sk id_ed25519 id_ed25519_sk *.pem *.key *.p12 *.pfx *.ppk".split(" "),
  // Names that say they are public. `cert.pem` is not one: it often holds the key too.
  ...["ca", "cacert", "ca-cert", "ca-bundle", "chain", "fullchain"].map((name) => `!${name}.pem`),
  ...["public", "public[-_]key", "pubkey", "*.pub"].flatMap((name) => [`!${name}.pem`, `!${name}.key`]),
  ...TEST_FOLDERS.map((name) => `!**/${name}/**`),
  ".env",
  ".env.*",
  ...["*.example", "*.sample", "*.template", ".test", ".testing"].map((ending) => `!.env${ending}`),
  ".ssh/",
  ".aws/",
  ".netrc",
  "_netrc",
];

/** Installed packages are not for editing. They are no secret, and a project that tracks them needs them to run. */
const INSTALLED = "node_modules/";

/** Both take a path from the repository's root. End a folder's path with a slash. */
export interface PathRules {
  isProtected(path: string): boolean;
  /** Whether the path is kept out of every worktree. */
  isWithheld(path: string): boolean;
  isAllowed(path: string): boolean;
}

interface PathRuleOptions {
  protectedPaths?: readonly string[];
  /** Scopes that must all allow a path, as a proposal inherits its parents'. */
  allowedPaths?: readonly (readonly string[])[];
}

/** Parsed once. A matcher remembers every path that it was asked about, so none is kept for longer than a call. */
let defaults: Ignore | undefined;

export function pathRules({ protectedPaths = [], allowedPaths = [] }: PathRuleOptions = {}): PathRules {
  // Protection ignores case because some file systems do. A scope does not, so it never grows.
  defaults ??= ignore({ ignorecase: true }).add(SECRET_BY_DEFAULT);
  const isProtected = matcher([INSTALLED, ...protectedPaths], true, defaults);
  const isWithheld = matcher(protectedPaths, true, defaults);
  const scopes = allowedPaths.map((scope) => matcher(scope, false));
  return { isProtected, isWithheld, isAllowed: (path) => scopes.every((allows) => allows(path)) };
}

function matcher(
  patterns: readonly string[],
  ignorecase: boolean,
  first?: Ignore,
): (path: string) => boolean {
  // To gitignore, `./src` matches nothing. Whoever types it means `/src`.
  const rooted = patterns.map((pattern) => pattern.normalize().replace(/^(!?)\.\//, "$1/"));
  const rules = ignore({ ignorecase, allowRelativePaths: true })
    .add(first ?? [])
    .add(rooted);
  return (path) => path !== "" && rules.ignores(path.normalize());
}

export function withoutDotSlash(path: string): string {
  return path.replace(/^(\.\/)+/, "");
}

/** An absolute path inside the repository as one from its root. Undefined for any other, so the policy refuses it. */
export function insideRoot(path: string, root: string | undefined, report: PatchReport): string | undefined {
  if (root === undefined) return undefined;
  // Windows takes either slash and any case.
  const onWindows = !root.startsWith("/");
  const slashed = (name: string): string => (onWindows ? name.replaceAll("\\", "/") : name);
  const top = `${slashed(root).replace(/\/$/, "")}/`;
  const start = slashed(path).slice(0, top.length);
  if (onWindows ? start.toLowerCase() !== top.toLowerCase() : start !== top) return undefined;
  const inside = withoutDotSlash(slashed(path).slice(top.length));
  report.repair("absolute_path", inside);
  return inside;
}

const MAX_PATH_BYTES = 4095;
const MAX_NAME_BYTES = 255;
const IGNORED_BY_HFS = /[\u200C-\u200F\u202A-\u202E\u206A-\u206F\uFEFF]/g;
/** NTFS drops trailing dots and spaces, reads `:` as a stream, and has the short name `git~1`. */
const GIT_FOLDER = /^(\.git|git~1)[. ]*(:|$)/i;
/** Names that Windows takes for something else. Elsewhere they are ordinary, and real projects have an `aux.c`. */
const NOT_ON_WINDOWS: readonly [RegExp, string][] = [
  [/[<>:"|?*]/, "has a character that Windows does not allow in a name"],
  [/[. ]$/, "has a name that ends in a dot or a space, which Windows drops"],
  [/^(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[1-9¹²³]) *(\.|$)/i, "names a Windows device"],
  [/^[^.]{1,6}~\d+(\.[^.]{1,3})?$/, "has a name that can be Windows's short name of another file"],
];

/** Why no tool may touch this path, as the end of a sentence that starts "The path". */
export function unsafePathReason(path: string, platform = process.platform): string | undefined {
  if (path === "") return "is empty";
  if (Buffer.byteLength(path) > MAX_PATH_BYTES) return `is longer than ${MAX_PATH_BYTES} bytes`;
  if (/^(\/|[a-z]:)/i.test(path)) return "is absolute";
  if (path.includes("\\")) return "has a backslash";
  if (/[\p{Cc}\u2028\u2029\u202A-\u202E\u2066-\u2069]/u.test(path)) return "has a control character";
  if (/[\uFFFD\p{Cs}]/u.test(path)) return "is not valid UTF-8";
  for (const name of path.split("/")) {
    if (name === "..") return "has a `..` component";
    if (/^[. ]*$/.test(name)) return "has a component that is empty, or only dots and spaces";
    if (GIT_FOLDER.test(name.replace(IGNORED_BY_HFS, ""))) return "names git's own folder";
    if (Buffer.byteLength(name) > MAX_NAME_BYTES) return `has a name longer than ${MAX_NAME_BYTES} bytes`;
    const flaw = platform === "win32" && NOT_ON_WINDOWS.find(([pattern]) => pattern.test(name));
    if (flaw) return flaw[1];
  }
  return undefined;
}

/** A name as a file system that ignores case and normalisation sees it. */
export function foldName(name: string): string {
  return name.replace(IGNORED_BY_HFS, "").normalize("NFD").toUpperCase().toLowerCase().normalize("NFD");
}
