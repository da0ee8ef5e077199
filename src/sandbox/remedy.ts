import { existsSync, readFileSync } from "node:fs";

// What the owner can run on this very system to get a sandbox.

const INSTALL: [family: RegExp, command: string][] = [
  [/debian|ubuntu/, "apt install"],
  [/fedora|rhel|centos/, "dnf install"],
  [/arch/, "pacman -S"],
  [/suse/, "zypper install"],
  [/alpine/, "apk add"],
];

const UBUNTU_PROFILE = "bwrap-userns-restrict";

/** Gives a file's text, or undefined if there is none. */
type Read = (file: string) => string | undefined;

const readFile: Read = (file) => (existsSync(file) ? readFileSync(file, "utf8") : undefined);

const asRoot = (command: string): string => (process.getuid?.() === 0 ? command : `sudo ${command}`);

export function installRemedy(packageName: string, read: Read = readFile): string {
  const families =
    read("/etc/os-release")
      ?.match(/^ID(_LIKE)?=.*/gm)
      ?.join(" ") ?? "";
  const install = INSTALL.find(([family]) => family.test(families))?.[1];
  return install === undefined
    ? `Install ${packageName} with your system's package manager.`
    : `Run \`${asRoot(`${install} ${packageName}`)}\`.`;
}

/** For a bubblewrap that is installed and cannot start. */
export function namespaceRemedy(read: Read = readFile): string {
  const setting = (name: string): string | undefined =>
    read(`/proc/sys/${name.replaceAll(".", "/")}`)?.trim();
  if (setting("kernel.apparmor_restrict_unprivileged_userns") === "1") {
    const profile = `/etc/apparmor.d/${UBUNTU_PROFILE}`;
    const shipped = `/usr/share/apparmor/extra-profiles/${UBUNTU_PROFILE}`;
    // Ubuntu 25.04 and later have the profile in place, and a second one for the same program breaks it.
    const getting =
      read(profile) === undefined ? ["apt install apparmor-profiles", `cp ${shipped} ${profile}`] : [];
    return `AppArmor restricts user namespaces. Run \`${[...getting, `apparmor_parser -r ${profile}`].map(asRoot).join(" && ")}\`.`;
  }
  const needed = { "kernel.unprivileged_userns_clone": 1, "user.max_user_namespaces": 15_000 };
  const off = Object.entries(needed).find(([name]) => setting(name) === "0");
  return off
    ? `User namespaces are turned off. Run \`${asRoot(`sysctl -w ${off.join("=")}`)}\`, and put that setting in /etc/sysctl.d to keep it.`
    : "Patchgate must be allowed to create user namespaces. In Docker, that takes `--security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined`.";
}
