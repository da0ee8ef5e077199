import { expect, test } from "vitest";
import { installRemedy, namespaceRemedy } from "../../src/sandbox/remedy.ts";

const system = (files) => (file) => files[file];
const RESTRICTED = { "/proc/sys/kernel/apparmor_restrict_unprivileged_userns": "1\n" };

test.each([
  ['ID=linuxmint\nID_LIKE="ubuntu debian"\n', "apt install bubblewrap"],
  ['NAME="Rocky"\nID="rocky"\nID_LIKE="rhel centos fedora"\n', "dnf install bubblewrap"],
  ["ID=nixos\n", "Install bubblewrap with your system's package manager"],
])("the command to install fits %j", (release, command) => {
  expect(installRemedy("bubblewrap", system({ "/etc/os-release": release }))).toContain(command);
});

test("Ubuntu is given a profile only where it has none, since a second one breaks bubblewrap", () => {
  expect(namespaceRemedy(system(RESTRICTED))).toMatch(
    /apt install apparmor-profiles.* cp .*apparmor_parser -r/,
  );
  const shipped = namespaceRemedy(system({ ...RESTRICTED, "/etc/apparmor.d/bwrap-userns-restrict": "" }));
  expect(shipped).toMatch(/Run `(sudo )?apparmor_parser -r \S+`/);
  expect(namespaceRemedy(system({ "/proc/sys/user/max_user_namespaces": "0\n" }))).toContain(
    "sysctl -w user.max",
  );
});
