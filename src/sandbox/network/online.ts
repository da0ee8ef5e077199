import type { AddressInfo } from "node:net";
import { required } from "../../base/errors.ts";
import type { Repository } from "../../base/git/repository.ts";
import type { SandboxSettings } from "../settings.ts";
import { loopbackPort } from "./addresses.ts";
import type { Loopback } from "./loopback.ts";
import { withProxy, type OwnerNetwork } from "./owner-network.ts";
import { serveProxy, type RunningProxy } from "./proxy.ts";
import { registryTest } from "./registries.ts";

interface Access {
  loopback: Loopback;
  owner: OwnerNetwork;
  settings: SandboxSettings;
  repository: Pick<Repository, "root">;
  /** The owner's, with which their package managers are asked. */
  variables: Record<string, string>;
}

/** One program's way to the package registries. Close it when the program has ended. */
export interface Online extends RunningProxy {
  env: Record<string, string>;
  /** The ports of the owner's loopback that it opens. */
  ports: number[];
}

export async function goOnline(access: Access, env: Record<string, string>): Promise<Online> {
  const { loopback, owner, settings, repository, variables } = access;
  const { hosts = [], ports: allowed = [] } = settings.sandbox_allow ?? {};
  // Package managers go straight to a mirror on the loopback.
  const ports = [...new Set(owner.mirrors.flatMap((address) => loopbackPort(address) ?? []))];
  const stopForwarding = await loopback.forward(ports);
  const listener = required((await loopback.listen([0]))[0], "The proxy's socket");
  const local = allowed.flatMap((port) => [`localhost:${port}`, `127.0.0.1:${port}`]);
  const proxy = serveProxy(listener, {
    named: [...hosts, ...owner.mirrors, ...local],
    isRegistry: registryTest(repository, variables),
    upstream: owner.proxy,
  });
  const url = `http://127.0.0.1:${(listener.address() as AddressInfo).port}`;
  return {
    env: withProxy(env, { http: url, https: url, bypass: ["localhost", "127.0.0.1", "::1"] }),
    ports,
    blocked: proxy.blocked,
    close() {
      proxy.close();
      stopForwarding();
    },
  };
}
