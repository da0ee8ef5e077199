import { expect, test } from "vitest";
import { confineWithSeatbelt } from "../../src/sandbox/seatbelt.ts";

test("a path reaches the macOS profile only as a parameter, and the network only when asked for", () => {
  const path = '/odd") (allow default) ("';
  const confine = (network) =>
    confineWithSeatbelt(
      "sandbox-exec",
      { argv: ["make"], cwd: "/", env: {} },
      [{ access: "none", path, alias: path }],
      { network },
    );
  const [, , profile, ...rest] = confine("loopback").argv;
  expect(rest).toEqual(["-D", `PATH0=${path}`, "-D", "PATH1=/", "--", "make"]);
  expect(profile).toContain('(deny file-read-data file-read-xattr file-write* (subpath (param "PATH0")))');
  expect(profile).not.toMatch(/odd|remote ip "\*/);
  expect(confine("all").argv[2]).toContain('(remote ip "*:*")');
});

test("the folders above a worktree can be listed but not moved, and services are closed by default", () => {
  const rule = (access, path) => ({ access, path, alias: path });
  const rules = [rule("write", "/state/w/tree"), rule("none", "/state")];
  const spelt = (network) => {
    const [, , profile, ...rest] = confineWithSeatbelt("x", { argv: [], cwd: "/", env: {} }, rules, {
      network,
    }).argv;
    const paths = Object.fromEntries(rest.map((word) => word.split("=")));
    return profile.replace(/\(param "(\w+)"\)/g, (_, name) => paths[name]).split("\n");
  };
  const lines = spelt("loopback");
  const hiding = lines.indexOf("(deny file-read-data file-read-xattr file-write* (subpath /state))");
  expect(hiding).toBeGreaterThan(lines.findIndex((line) => line.includes("/private/tmp")));
  expect(lines.slice(hiding + 1)).toEqual(
    expect.arrayContaining([
      "(allow file-read-data (literal /state))",
      "(allow file-read-data (literal /state/w))",
      "(deny file-write-unlink (require-all (vnode-type DIRECTORY) (literal /state/w/tree)))",
    ]),
  );
  expect(lines).toEqual(
    expect.arrayContaining(["(deny mach-lookup)", "(deny system-fcntl (fcntl-command 80 110))"]),
  );
  expect(["proxy", "all"].map((network) => spelt(network).join().includes("SecurityServer"))).toEqual([
    false,
    true,
  ]);
});

test("the owner's servers are closed on the shared loopback, and a hidden rc file looks absent", () => {
  const hidden = [{ access: "none" as const, path: "/Users/me", alias: "/Users/me" }];
  const { argv } = confineWithSeatbelt("x", { argv: [], cwd: "/", env: {} }, hidden, {
    network: "proxy",
    closedPorts: [5432],
  });
  const lines = argv[2].split("\n");
  expect(lines.indexOf('(deny network-outbound (remote ip "localhost:5432"))')).toBeGreaterThan(
    lines.indexOf('(allow network-outbound (remote ip "localhost:*"))'),
  );
  const hiding = lines.indexOf(
    '(deny file-read-metadata (require-all (vnode-type REGULAR-FILE) (subpath (param "PATH0"))))',
  );
  expect(hiding).toBeGreaterThan(0);
  expect(lines.findIndex((line) => line.includes("(java|attach)_pid"))).toBeGreaterThan(hiding);
  expect(argv[2]).not.toMatch(/mDNSResponder|remote ip "\*/);
});
