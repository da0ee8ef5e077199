import type { Repository } from "../../base/git/repository.ts";
import { outputOf } from "../../base/process/output.ts";
import type { Confinement } from "../confinement.ts";
import type { Namespaces } from "../namespaces.ts";
import type { Sandbox } from "../sandbox.ts";
import type { SandboxSettings } from "../settings.ts";
import { withJvmOptions } from "../variables.ts";
import { loopbackIn, SHARED_LOOPBACK, type Loopback } from "./loopback.ts";
import { withOwnersProxy, withoutProxy, type OwnerNetwork } from "./owner-network.ts";

interface Means {
  sandbox: Sandbox;
  settings: SandboxSettings;
  variables: Record<string, string>;
  owner: OwnerNetwork;
}

/** What one program gets of the network. Close it when the program has ended. */
interface Link {
  env: Record<string, string>;
  confinement: Pick<Confinement, "network" | "namespaces" | "closedPorts">;
  blocked?: ReadonlySet<string>;
  close: () => void;
}

/** The network of the programs in one worktree. */
interface Network {
  connect(env: Record<string, string>, isOnline: boolean): Promise<Link>;
  close(): void;
}

interface Inner {
  loopback: Loopback;
  namespaces?: Namespaces;
  /** On a loopback that is shared with the machine, those on which the owner's servers listen. */
  ownersPorts?: number[];
  close(): void;
}

/** Package managers would otherwise retry for over a minute before they say that there is no network. */
const GIVE_UP_AT_ONCE = { npm_config_fetch_retries: "0", PIP_RETRIES: "0", CARGO_NET_RETRY: "0" };

const nothing = (): void => undefined;

/** With `shared`, all programs have one loopback: that of its view, or else a new one. */
export function openNetwork(
  means: Means,
  repository: Pick<Repository, "root">,
  shared?: { view?: Namespaces },
): Network {
  const { sandbox, settings, variables, owner } = means;
  const { network: isOpen = false, ports: allowed = [] } = settings.sandbox_allow ?? {};
  let opening: Promise<Inner> | undefined;
  return {
    async connect(given, isOnline) {
      const env = isOnline ? withJvmOptions(given, owner.jvmTrust) : given;
      if (sandbox.kind === "unconfined" || (isOnline && isOpen))
        return {
          env: isOnline ? withOwnersProxy(env, owner) : env,
          confinement: { network: "all" },
          close: nothing,
        };
      const offline = { ...GIVE_UP_AT_ONCE, ...withoutProxy(env) };
      if (!isOnline && allowed.length === 0 && !shared && sandbox.holdLoopback)
        return { env: offline, confinement: { network: "loopback" }, close: nothing };

      const { loopback, namespaces, ownersPorts } = await (opening ??= openInner(
        sandbox,
        allowed,
        shared?.view,
      ));
      const online = isOnline
        ? await (
            await import("./online.ts")
          ).goOnline({ loopback, owner, settings, repository, variables }, env)
        : undefined;
      const closedPorts = ownersPorts?.filter(
        (port) => !allowed.includes(port) && !online?.ports.includes(port),
      );
      return {
        env: online?.env ?? offline,
        confinement: { network: online ? "proxy" : "loopback", namespaces, closedPorts },
        blocked: online?.blocked,
        close: () => online?.close(),
      };
    },
    close: () => void opening?.then((inner) => inner.close(), nothing),
  };
}

async function openInner(sandbox: Sandbox, allowed: readonly number[], view?: Namespaces): Promise<Inner> {
  const namespaces = view ?? (await sandbox.holdLoopback?.());
  if (!namespaces) return { loopback: SHARED_LOOPBACK, ownersPorts: await listeningPorts(), close: nothing };
  const loopback = loopbackIn(namespaces);
  const stopForwarding = await loopback.forward([...new Set(allowed)]);
  return {
    loopback,
    namespaces,
    close() {
      stopForwarding();
      if (!view) namespaces[Symbol.dispose]();
    },
  };
}

/** macOS's `netstat` writes an address as `127.0.0.1.5432` or `*.80`. */
async function listeningPorts(): Promise<number[]> {
  const table = (await outputOf("/usr/sbin/netstat", ["-an", "-p", "tcp"])).toString();
  return [...new Set(Array.from(table.matchAll(/\.(\d+)\s+\S+\s+LISTEN\b/g), ([, port]) => Number(port)))];
}
