import type { Machine } from "../machine.ts";
import type { Call } from "./calls.ts";

const CANNOT_RUN = "it runs code for another platform";

const GO_SYSTEM = process.platform === "win32" ? "windows" : process.platform;
/** Linux runs 32-bit x86 programs too. */
const GO_PROCESSORS = process.arch === "x64" ? ["amd64", "386"] : [process.arch];

/**
 * Why this machine cannot do what a call asks for another platform. It can compile for any that the toolchain has, and run
 * only its own. `lines` are the call's commands and all that they call.
 */
export async function platformObstacle(
  { variables }: Call,
  lines: readonly string[],
  machine: Machine,
): Promise<string | undefined> {
  const { GOOS, GOARCH, CARGO_BUILD_TARGET } = variables;
  const isOwnGo = (!GOOS || GOOS === GO_SYSTEM) && (!GOARCH || GO_PROCESSORS.includes(GOARCH));
  if (!isOwnGo && lines.some((line) => /^(?:go (?:run|test(?!.* -c\b))|gotestsum)\b/.test(line)))
    return CANNOT_RUN;
  for (const line of lines.filter((each) => each.startsWith("cargo "))) {
    const [options = ""] = line.split(" -- ");
    const named = [...options.matchAll(/ --target[= ](\S+)/g)].map(([, target]) => target);
    for (const target of named.length > 0 ? named : [CARGO_BUILD_TARGET]) {
      if (!target) continue;
      const [own, ...others] = await machine.rustTargets();
      if (target === own) continue;
      if (!others.includes(target)) return `Rust's target ${target} is not installed`;
      if (/ (?:test|t|run|r|nextest) /.test(options + " ")) return CANNOT_RUN;
    }
  }
  return undefined;
}
