import { shellCommand } from "../../base/shell.ts";
import { ownerSettings } from "../home/owner-settings.ts";
import { OWN_FILES } from "../home/private-home.ts";
import { TOOLCHAINS_IN_HOME } from "../toolchains.ts";
import { HOME } from "./layout.ts";
import { fileEntry, unpack } from "./send.ts";
import type { Shell } from "./shell.ts";

/** The image is read-only, so these variables redirect into the home what the usual images would write elsewhere. */
export const HOME_VARIABLES = {
  HOME,
  TMPDIR: "/tmp",
  GOPATH: `${HOME}/go`,
  CARGO_HOME: `${HOME}/.cargo`,
  BUNDLE_PATH: `${HOME}/.bundle/gems`,
  BUNDLE_APP_CONFIG: `${HOME}/.bundle`,
  JAVA_TOOL_OPTIONS: `-Duser.home=${HOME}`, // The JVM ignores HOME.
  MAVEN_CONFIG: "", // The maven image names a folder here, which older `mvnw` scripts pass on as arguments.
  TAR_OPTIONS: "--no-same-owner", // As root, tar would try to restore owners.
};

const LINK_TOOLCHAINS = `for pg_name in ${shellCommand(TOOLCHAINS_IN_HOME)}; do
  [ -e "$HOME/$pg_name" ] || continue
  case $pg_name in */*) mkdir -p "${HOME}/\${pg_name%/*}" ;; esac
  ln -s "$HOME/$pg_name" "${HOME}/$pg_name"
done`;

/** Makes the steps' home, with the owner's mirrors, and links to the toolchains in the image's own home. */
export function furnishHome(shell: Shell): Promise<void> {
  const files: [string, string][] = [...ownerSettings().copies, ...OWN_FILES];
  const entries = files.map(([name, text]) => fileEntry(`home/${name}`, Buffer.from(text)));
  return unpack(shell, entries, LINK_TOOLCHAINS);
}
