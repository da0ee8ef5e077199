import type { Service } from "../../base/schemas/profile.ts";

// A probe runs where the steps do, and prints those of the ports that answer. With `wait`, it ends only once all do.

/** PostgreSQL opens its port a moment before it takes clients, and until then answers each with the code 57P03. */
const ON_HOST = `
const [mode, ...services] = process.argv.slice(1);
const hello = Buffer.from("\\x00\\x00\\x00\\x17\\x00\\x03\\x00\\x00user\\x00postgres\\x00\\x00", "latin1");
const answersAt = (host, [port, kind]) => new Promise((resolve) => {
  const socket = require("node:net").connect(Number(port), host);
  const end = (answers) => (socket.destroy(), resolve(answers));
  socket.on("error", () => end(false)).on("close", () => end(false));
  socket.on("connect", () => {
    if (mode !== "wait" || kind !== "postgres") return end(true);
    socket.on("data", (answer) => end(!answer.includes("C57P03"))).setTimeout(2000, () => end(true)).write(hello);
  });
});
services.map((service) => service.split(":")).forEach(async function probe(service) {
  if ((await answersAt("127.0.0.1", service)) || (await answersAt("::1", service))) console.log(service[0]);
  else if (mode === "wait") setTimeout(probe, 20, service);
});`;

/** An image need not have any client, so this reads the kernel's table of sockets. 0A is the state LISTEN. */
const IN_CONTAINER = `mode=$1; shift
listens() { grep -qs ":$(printf %04X "$1") 0*:0000 0A" /proc/net/tcp /proc/net/tcp6; }
starts() { grep -qsx 'starting *' /tmp/*/postmaster.pid; }
for service; do
  while [ "$mode" = wait ] && { ! listens "\${service%:*}" || starts; }; do sleep 0.05; done
  ! listens "\${service%:*}" || echo "\${service%:*}"
done`;

export function probeCommand(
  mode: "look" | "wait",
  services: readonly Service[],
  inContainer = false,
): string[] {
  const named = services.map(
    ({ port, argv }) => `${port}:${/\b(postgres|postmaster) -/.test(argv.join(" ")) ? "postgres" : "other"}`,
  );
  const program = inContainer
    ? ["sh", "-c", IN_CONTAINER, "sh"]
    : [process.execPath, "--input-type=commonjs", "-e", ON_HOST];
  return [...program, mode, ...named];
}
