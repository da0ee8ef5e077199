import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import which from "which";
import { pollUntil } from "../../../src/base/poll.ts";
import { REQUIRED_PROGRAMS } from "../../../src/sandbox/container/layout.ts";

// A real Podman with storage of its own, in a network namespace of its own. Its clients start in a second one, and
// the one link between the two carries SSH. Nothing here reaches the machine's own engine, network or keys.

const SYSTEM_PATH = `${process.env.PATH}:/usr/sbin:/sbin`;
const system = (name) => which.sync(name, { path: SYSTEM_PATH });
const NEEDED = ["podman", "runc", "docker", "busybox", "sshd", "ssh", "ip", "nsenter", "unshare"];

/** Namespaces need root. CI never skips. */
export const lacksEngine =
  !process.env.CI &&
  (process.getuid?.() !== 0 ||
    NEEDED.some((name) => !which.sync(name, { path: SYSTEM_PATH, nothrow: true })));

/** BusyBox alone; dash, GNU's tools and git; and one that lacks `tar`. */
export const IMAGES = { busybox: "localhost/busybox", gnu: "localhost/gnu", bare: "localhost/bare" };

const FAR = "192.0.2.1";

export async function startEngine() {
  const folder = fs.mkdtempSync("/tmp/pg.");
  const at = (...path) => join(folder, ...path);
  const [far, near] = ["far", "near"].map((side) => `${folder.slice("/tmp/".length)}.${side}`);
  const run = (program, args, options = {}) =>
    execFileSync(program, args, {
      encoding: "utf8",
      stdio: "pipe",
      env: { PATH: SYSTEM_PATH },
      ...options,
    }).trim();
  const ip = (line) => run(system("ip"), line.split(" "));
  const enter = (side) => `${system("nsenter")} --net=/run/netns/${side}`;
  const script = (path, text) => {
    fs.mkdirSync(dirname(at(path)), { recursive: true });
    fs.writeFileSync(at(path), `#!/bin/sh\n${text}\n`, { mode: 0o755 });
  };

  for (const side of [far, near])
    for (const line of [`netns add ${side}`, `-n ${side} link set lo up`]) ip(line);
  ip(`-n ${near} link add cable type veth peer name cable netns ${far}`);
  ip(`-n ${far} address add ${FAR}/24 dev cable`);
  ip(`-n ${near} address add 192.0.2.2/24 dev cable`);
  for (const side of [far, near]) ip(`-n ${side} link set cable up`);

  // Podman's mounts come and go in a namespace that this process holds, where they disturb no other test's sandbox.
  // Podman works in `folder`, since it leaves a file named `oom` behind when a container runs out of memory.
  const holder = spawn("sh", ["-c", `exec ${enter(far)} unshare --mount sh -c 'echo; read line'`], {
    cwd: folder,
    env: { PATH: SYSTEM_PATH },
  });
  await once(holder.stdout, "data");

  writeSettings(at);
  const variables = `export PATH='${SYSTEM_PATH}' HOME=${folder} CONTAINERS_CONF=${at("containers.conf")} CONTAINERS_STORAGE_CONF=${at("storage.conf")}`;
  script(
    "bin/podman",
    `${variables}
case $1 in --connection*) exec ${enter(near)} podman "$@" ;; esac
exec ${system("nsenter")} --target=${holder.pid} --net --mount --wd podman "$@"`,
  );
  script(
    "bin/docker",
    `export HOME=${folder} DOCKER_CONFIG=${at("docker")} PATH=${at("bin")}
unset DOCKER_HOST DOCKER_CONTEXT
case $1 in --context*) ;; *) export DOCKER_HOST=unix://${at("socket")} ;; esac
exec ${enter(near)} ${system("docker")} "$@"`,
  );
  script("bin/ssh", `exec ${system("ssh")} -F ${at("ssh_config")} "$@"`);
  // All that Patchgate itself and the tests' own set-up need of this machine.
  for (const name of ["git", "find", "sh", "cp"]) fs.symlinkSync(system(name), at("bin", name));

  const podman = (...args) => run(at("bin/podman"), args);
  const importImage = (name, fill) => {
    const root = fs.mkdtempSync(at("image-"));
    fs.mkdirSync(join(root, "bin"));
    fill(root);
    run(system("tar"), ["-c", "-f", `${root}.tar`, "-C", root, "."]);
    podman("import", "--quiet", "--change=ENV PATH=/bin", `${root}.tar`, name);
  };
  importImage(IMAGES.busybox, addBusybox);
  importImage(IMAGES.gnu, (root) => addPrograms(root, [...REQUIRED_PROGRAMS.split(" "), ...GNU_EXTRAS]));
  importImage(IMAGES.bare, (root) =>
    addPrograms(root, ["sh", ...REQUIRED_PROGRAMS.replace(" tar", "").split(" ")]),
  );

  for (const key of ["host_key", "key"])
    run(system("ssh-keygen"), ["-q", "-t", "ed25519", "-N", "", "-f", at(key)]);
  fs.mkdirSync(at(".ssh"));
  fs.writeFileSync(at(".ssh/known_hosts"), `${FAR} ${fs.readFileSync(at("host_key.pub"), "utf8")}`);
  fs.mkdirSync("/run/sshd", { recursive: true });
  script("sshd", `exec ${enter(far)} ${system("sshd")} -D -f ${at("sshd_config")} -E ${at("sshd.log")}`);
  const servers = [
    spawn(at("bin/podman"), ["system", "service", "--time=0", `unix://${at("socket")}`], { stdio: "ignore" }),
    spawn(at("sshd"), { stdio: "ignore" }),
  ];
  const isUp = await pollUntil(() => fs.existsSync(at("socket")) && fs.existsSync(at("sshd.pid")), 60_000);
  if (!isUp) throw new Error("Podman's service or sshd did not start.");
  run(at("bin/docker"), ["context", "create", "far", `--docker=host=ssh://root@${FAR}`]);

  const lines = (text) => text.split("\n").filter(Boolean);
  return {
    /** A PATH with both clients. `far` is the context that leads over SSH. */
    path: at("bin"),
    podman,
    importImage,
    containers: () => lines(podman("ps", "--all", "--format={{.Names}}")),
    volumes: () => lines(podman("volume", "ls", "--format={{.Name}}")),
    /** What the clients have sent over the link. */
    sentBytes: () => JSON.parse(ip(`-n ${near} -json -statistics link show cable`))[0].stats64.tx.bytes,
    /** Neither end is told: packets just stop arriving. */
    cutLink: () => ip(`-n ${far} address del ${FAR}/24 dev cable`),
    mendLink() {
      ip(`-n ${far} address replace ${FAR}/24 dev cable`);
      ip(`-n ${near} neighbour flush dev cable`);
    },
    clear() {
      podman("rm", "--all", "--force", "--volumes", "--time=0");
      podman("volume", "rm", "--all", "--force");
    },
    async stop() {
      podman("rm", "--all", "--force", "--time=0");
      for (const server of servers) server.kill();
      // Only what was started here is in these namespaces, such as sshd's sessions.
      const pids = () => [far, near].flatMap((side) => lines(ip(`netns pids ${side}`)));
      await pollUntil(() => pids().map((pid) => kill(pid)).length === 0, 10_000);
      for (const side of [far, near]) ip(`netns delete ${side}`);
      fs.rmSync(folder, { recursive: true, force: true });
    },
  };
}

function kill(pid) {
  try {
    process.kill(Number(pid), "SIGKILL");
  } catch {
    // It has just ended.
  }
}

const GNU_EXTRAS = "sh git env ls echo true false seq setsid tail wc readlink mkfifo tee".split(" ");

export function addBusybox(root) {
  fs.copyFileSync(system("busybox"), join(root, "bin/busybox"));
  const names = execFileSync(system("busybox"), ["--list"], { encoding: "utf8" }).trim().split("\n");
  for (const name of names) if (name !== "busybox") fs.symlinkSync("busybox", join(root, "bin", name));
}

/** Debian's own, with their libraries. */
export function addPrograms(root, names) {
  const programs = names.map((name) => which.sync(name, { path: `/usr/bin:/bin:${SYSTEM_PATH}` }));
  const libraries = execFileSync(system("ldd"), programs, { encoding: "utf8" }).match(/\/\S+(?= \()/g) ?? [];
  for (const [index, name] of names.entries()) fs.copyFileSync(programs[index], join(root, "bin", name));
  for (const library of new Set(libraries)) fs.cpSync(library, join(root, library), { dereference: true });
}

function writeSettings(at) {
  const files = {
    "containers.conf": `[containers]
default_ulimits = ["nofile=1024:1024", "nproc=8192:8192"]
[engine]
runtime = "runc"
cgroup_manager = "cgroupfs"
events_logger = "file"
lock_type = "file"
tmp_dir = "${at("tmp")}"
[engine.service_destinations.far]
uri = "ssh://root@${FAR}:22${at("socket")}"
identity = "${at("key")}"
[network]
network_backend = "cni"
network_config_dir = "${at("networks")}"`,
    "storage.conf": `[storage]
driver = "overlay"
runroot = "${at("run")}"
graphroot = "${at("storage")}"`,
    sshd_config: `ListenAddress ${FAR}
HostKey ${at("host_key")}
PidFile ${at("sshd.pid")}
AuthorizedKeysFile ${at("key.pub")}
StrictModes no
PasswordAuthentication no
KbdInteractiveAuthentication no
PermitUserRC no
SetEnv HOME=${at()} PATH=${at("bin")}`,
    ssh_config: `IdentityFile ${at("key")}
IdentitiesOnly yes
IdentityAgent none
UserKnownHostsFile ${at(".ssh/known_hosts")}
BatchMode yes`,
  };
  for (const [name, text] of Object.entries(files)) fs.writeFileSync(at(name), `${text}\n`);
}
