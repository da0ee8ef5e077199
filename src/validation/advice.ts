import { posix } from "node:path";
import { nameSome } from "../base/page.ts";
import { loopbackPort } from "../sandbox/network/addresses.ts";

// What the sandbox lacks, for a program that has failed in it.

export interface Circumstances {
  tail: string;
  sandboxed: boolean;
  inContainer?: boolean;
  network: boolean;
  hides: (path: string) => boolean;
  /** The addresses that the proxy refused. */
  blocked: readonly string[];
  withheld: readonly string[];
  /** The room that is left on the worktree's disk. */
  freeBytes: () => number;
}

const NO_NETWORK =
  /\bE(?:AI_AGAIN|NOTFOUND|NETUNREACH)\b|network is unreachable|name resolution|could(?: not|n't) resolve/i;
const READ_ONLY = /\bEROFS\b|read-only file system/i;
const NO_SPACE = /\bENOSPC\b|no space left on device|disk quota exceeded/i;
const NO_LOGIN = /\bE40[13]\b|ENEEDAUTH|401 (?:Unauthorized|Client Error)|Permission denied \(publickey/i;
const NO_HISTORY =
  /unable to read (?:tree )?\(?[0-9a-f]{40}|could not fetch [0-9a-f]{40}|(?:bad revision|ambiguous argument) '(?:origin\/|main|master)/;
const STALE_LOCK =
  /lockfile needs to be updated|lockfile would have been modified|lockfile had changes|OUTDATED_LOCKFILE|package-lock\.json[^\n]* in sync|lock ?file[^\n]* needs to be updated/i;
const REFUSED = /ECONNREFUSED|connection refused|couldn't connect to server/i;
const LOCAL_PORT = /(?:localhost|127\.0\.0\.1|::1\]?)(?::|[^\n]{0,20}?\bport[ =])(\d{4,5})\b/;

/** A program often removes its half-written files when it fails, so a disk that was full may have this much again. */
const NEARLY_FULL_BYTES = 1024 ** 3;

/** The output alone is not enough, since a test may be about a full disk. */
export function hasFilledDisk({ tail, freeBytes }: Circumstances): boolean {
  return NO_SPACE.test(tail) && freeBytes() < NEARLY_FULL_BYTES;
}

export function adviceOn(circumstances: Circumstances): string[] {
  const { blocked } = circumstances;
  const cause = blocked.length > 0 ? onBlocked(blocked) : onOutput(circumstances);
  return [cause, onWithheld(circumstances)].filter((advice) => advice !== undefined);
}

function onBlocked(blocked: readonly string[]): string {
  const ports = blocked.flatMap((address) => loopbackPort(address) ?? []);
  const hosts = blocked
    .filter((address) => !loopbackPort(address))
    .map((each) => each.replace(/:(80|443)$/, ""));
  const allow = {
    ...(hosts.length > 0 && { hosts: [...new Set(hosts)] }),
    ...(ports.length > 0 && { ports }),
  };
  return `The sandbox admits only package registries, and blocked ${nameSome(blocked)}. The owner can admit that with "sandbox_allow": ${JSON.stringify(allow)}`;
}

/** The files that the output mentions come first. */
function onWithheld({ withheld, tail }: Circumstances): string | undefined {
  const isMentioned = (path: string): number => Number(tail.includes(posix.basename(path)));
  const paths = withheld.toSorted((a, b) => isMentioned(b) - isMentioned(a));
  if (paths.length === 0) return undefined;
  return `Protected files were withheld: ${nameSome(paths)}. If it needs one, the owner can write "protected_paths": ${JSON.stringify([`!/${paths[0]}`])}`;
}

function onOutput({ tail, sandboxed, inContainer, network }: Circumstances): string | undefined {
  if (network && NO_LOGIN.test(tail)) {
    return inContainer
      ? "Steps do not get your logins; the owner can pass a token with `sandbox_allow.env`."
      : "Steps do not get your logins; the owner can pass one with `sandbox_allow.read` or `sandbox_allow.env`.";
  }
  if (STALE_LOCK.test(tail)) {
    return "The lock file is behind its manifest. If the workspace has the command `lock`, run that on this proposal with `propose`.";
  }
  if (NO_HISTORY.test(tail)) {
    return "Git here has the commits and tags, but only the files of HEAD and of the branch `base`, which is the only branch.";
  }
  if (inContainer && !network && NO_NETWORK.test(tail)) {
    return "It seems to need the network, which a container has only in preparation and in a command with `network`.";
  }
  if (inContainer && READ_ONLY.test(tail)) {
    return "It seems to write into the image, which is read-only. Install into the worktree or HOME, or add to the image.";
  }
  if (sandboxed && !network && NO_NETWORK.test(tail)) {
    return "It seems to need the network, which the sandbox lacks. Declare a package in the project's manifest, and preparation installs it. For anything else, the owner can set `sandbox_allow.network`.";
  }
  const port = REFUSED.test(tail) ? LOCAL_PORT.exec(tail)?.[1] : undefined;
  if (sandboxed && !inContainer && port !== undefined) {
    return `Nothing listens on port ${port} of the sandbox's own loopback. Start the server with another command or, for validations too, as one of the profile's \`services\`: {name, argv, port}. For a server outside the sandbox, the owner can write "sandbox_allow": {"ports":[${port}]}`;
  }
  if (sandboxed && NO_SPACE.test(tail)) {
    return "A temp folder seems to be full, which the owner can enlarge with `sandbox_allow.temp_mb`. A validation then needs `rerun`.";
  }
  if (NO_SPACE.test(tail) || NO_NETWORK.test(tail)) {
    return "The disk or the network seems to be at fault. Once that is fixed, a validation needs `rerun`.";
  }
  if (sandboxed && READ_ONLY.test(tail)) {
    return "It seems to write outside its worktree, which the owner can permit with `sandbox_allow.write`.";
  }
  return undefined;
}
