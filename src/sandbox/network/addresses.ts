import { BlockList, isIP } from "node:net";

/** A host and port, as `host:port`. */
export type Address = string;

function addressOf({ hostname, port, protocol }: URL): Address {
  return `${hostname}:${port || (protocol === "http:" ? 80 : 443)}`;
}

/** Of each web address in a text. */
export function addressesIn(text: string): Address[] {
  const urls = text.match(/https?:\/\/[^\s"'<>,|/\\)]+/g) ?? [];
  return [...new Set(urls)].flatMap((url) => (URL.canParse(url) ? [addressOf(new URL(url))] : []));
}

const LOCAL = new BlockList();
for (const subnet of ["0.0.0.0/8", "127.0.0.0/8", "169.254.0.0/16", "::/127", "fe80::/10"]) {
  const [address = "", bits] = subnet.split("/");
  LOCAL.addSubnet(address, Number(bits), isIP(address) === 6 ? "ipv6" : "ipv4");
}

/** Whether a name or address leads to this machine, or to a link-local service such as a cloud's metadata. */
export function isLocal(host: string): boolean {
  const bare = host.replace(/^\[|\]$/g, "");
  const family = isIP(bare);
  return family === 0 ? /(^|\.)localhost\.?$/i.test(bare) : LOCAL.check(bare, family === 6 ? "ipv6" : "ipv4");
}

/** The port, if the address is on the loopback. */
export function loopbackPort(address: Address): number | undefined {
  const port = /^(?:localhost|127\.0\.0\.1|\[::1\]):(\d+)$/.exec(address)?.[1];
  return port === undefined ? undefined : Number(port);
}

/** `pattern` is a host or `*.domain`, with a port or for the ports of HTTP and HTTPS. */
export function matchesHost(pattern: string, host: string, port: number): boolean {
  const [, name = "", only] = /^(.*?)(?::(\d+))?$/.exec(pattern.toLowerCase()) ?? [];
  const isHost = name.startsWith("*.") ? host.endsWith(name.slice(1)) : host === name;
  return isHost && (only === undefined ? port === 80 || port === 443 : port === Number(only));
}
