import { lookup } from "node:dns";
import type { LookupFunction, Server as Listener } from "node:net";
import { RequestError, Server } from "proxy-chain";
import { isLocal, loopbackPort, matchesHost, type Address } from "./addresses.ts";
import { proxyFor, type Proxy } from "./owner-network.ts";

export interface ProxyRules {
  /** What the owner has named, in the configuration or as a mirror. It may lie on this machine. */
  named: readonly string[];
  isRegistry: (host: string, port: number) => Promise<boolean>;
  upstream: Proxy | undefined;
}

export interface RunningProxy {
  /** The addresses that it has refused. */
  blocked: Set<Address>;
  close(): void;
}

const MAX_BLOCKED = 20;

/** Serves the connections that come to `listener`. It sees into no TLS connection, so the owner's certificates hold. */
export function serveProxy(listener: Listener, { named, isRegistry, upstream }: ProxyRules): RunningProxy {
  const blocked = new Set<Address>();
  const proxy = new Server({
    async prepareRequestFunction({ hostname, port, isHttp }) {
      const host = hostname.toLowerCase();
      const address = `${host}:${port}`;
      const isNamed = named.some((pattern) => matchesHost(pattern, host, port));
      if (!isNamed && (isLocal(host) || !(await isRegistry(host, port)))) {
        if (blocked.size < MAX_BLOCKED) blocked.add(address);
        throw new RequestError(
          `Patchgate's sandbox does not admit ${address}, which is no known package registry.`,
          403,
        );
      }
      const upstreamProxyUrl = loopbackPort(address) ? undefined : proxyFor(upstream, host, port, isHttp);
      return {
        upstreamProxyUrl,
        ...(!upstreamProxyUrl && { dnsLookup: lookupFor(isNamed) as typeof lookup }),
      };
    },
  });
  listener.on("connection", (socket) => proxy.server.emit("connection", socket));
  return {
    blocked,
    close() {
      listener.close();
      proxy.closeConnections();
    },
  };
}

/** A name in a lock file can resolve to anything, so only one that the owner has named may lead to this machine. */
function lookupFor(isNamed: boolean): LookupFunction {
  return (host, options, done) =>
    lookup(host, options, (error, found, family) => {
      // proxy-chain would answer ENOTFOUND with a 404, which package managers take for a missing package.
      if (error) return done(new Error(error.message), found, family);
      const addresses = typeof found === "string" ? [found] : found.map(({ address }) => address);
      const isRefused = !isNamed && addresses.some(isLocal);
      done(isRefused ? new Error(`${host} leads to this machine.`) : null, found, family);
    });
}
