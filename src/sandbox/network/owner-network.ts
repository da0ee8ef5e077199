import { isAbsolute } from "node:path";
import { expandPath } from "../../base/paths.ts";
import { ownerSettings, parseProperties, PROXY_KEY, type Setting } from "../home/owner-settings.ts";
import { MIRROR_VARIABLES, PROXY_VARIABLE, withJvmOptions, withoutUrlLogins } from "../variables.ts";
import { addressesIn, type Address } from "./addresses.ts";

export interface Proxy {
  http: string;
  https: string;
  /** Domains that are reached without it. */
  bypass: string[];
}

/** How the owner's package managers reach their registries. */
export interface OwnerNetwork {
  proxy?: Proxy;
  /** The variables name the proxy. Otherwise a settings file does. */
  isInVariables: boolean;
  mirrors: Address[];
  certificateFiles: string[];
  /** The JVM's options for the owner's certificates. */
  jvmTrust: string[];
}

const JVM_VARIABLES =
  "JAVA_TOOL_OPTIONS JDK_JAVA_OPTIONS _JAVA_OPTIONS JAVA_OPTS MAVEN_OPTS GRADLE_OPTS".split(" ");
const CERTIFICATE_KEY = /^(ca-?file|cainfo|cert|(https)?caFilePath|trustStore)$/i;

/** `variables` are the owner's that programs get. */
export function ownerNetwork(variables: Record<string, string>): OwnerNetwork {
  const jvm = parseProperties(JVM_VARIABLES.map((name) => process.env[name] ?? "").join("\n"));
  const settings = [...ownerSettings().settings, ...jvm.settings];
  const passed = Object.entries(variables);
  const inVariables = proxyAmong(passed.filter(([name]) => PROXY_VARIABLE.test(name)));
  const mirrors = [
    ...passed.filter(([name]) => MIRROR_VARIABLES.includes(name.toUpperCase())),
    ...settings.filter(([key]) => !PROXY_KEY.test(key)),
  ];
  return {
    proxy: inVariables ?? proxyAmong(settings.filter(([key]) => PROXY_KEY.test(key))),
    isInVariables: inVariables !== undefined,
    mirrors: mirrors.flatMap(([, value]) => addressesIn(value)),
    certificateFiles: settings
      .filter(([key, path]) => CERTIFICATE_KEY.test(key) && (isAbsolute(path) || path.startsWith("~/")))
      .map(([, path]) => expandPath(path, "/")),
    jvmTrust: settings
      .filter(([key]) => key.startsWith("trustStore"))
      .map(([key, value]) => `-Djavax.net.ssl.${key}=${value}`),
  };
}

/** The proxy for Patchgate's own requests. */
export function proxyInEnvironment(): Proxy | undefined {
  const variables = Object.entries(process.env).map(([name, value = ""]): Setting => [name, value]);
  return proxyAmong(variables.filter(([name]) => /^(https|no)_proxy$/i.test(name)));
}

function proxyAmong(settings: readonly Setting[]): Proxy | undefined {
  const isBypass = ([key]: Setting): boolean => /no[-_]?proxy$/i.test(key);
  const urls = settings
    .filter((setting) => !isBypass(setting) && !/^(|null|false)$/.test(setting[1]))
    .map(([key, url]): Setting => [key, url.includes("://") ? url : `http://${url}`])
    .filter(([, url]) => URL.canParse(url));
  const https = (urls.find(([key]) => /https/i.test(key)) ?? urls[0])?.[1];
  if (https === undefined) return undefined;
  const http = urls.find(([key]) => !/https/i.test(key))?.[1] ?? https;
  return {
    http,
    https,
    bypass: settings.filter(isBypass).flatMap(([, list]) => list.match(/[^\s,]+/g) ?? []),
  };
}

/** The proxy through which the owner would reach a host, if any. */
export function proxyFor(
  proxy: Proxy | undefined,
  host: string,
  port: number,
  isHttp: boolean,
): string | undefined {
  const isBypassed = proxy?.bypass.some((entry) => {
    const domain = entry.toLowerCase().replace(/^\*?\./, "");
    return entry === "*" || [host, `${host}:${port}`].some((name) => `.${name}`.endsWith(`.${domain}`));
  });
  return isBypassed ? undefined : proxy?.[isHttp ? "http" : "https"];
}

export function withoutProxy(env: Record<string, string>): Record<string, string> {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !PROXY_VARIABLE.test(name)));
}

/** Leads every package manager to `proxy`, whatever a file of the project says. */
export function withProxy(env: Record<string, string>, proxy: Proxy): Record<string, string> {
  const { http, https } = proxy;
  const bypass = proxy.bypass.join();
  const variables = {
    ...withoutProxy(env),
    HTTP_PROXY: http,
    http_proxy: http,
    npm_config_proxy: http,
    YARN_HTTP_PROXY: http,
    HTTPS_PROXY: https,
    https_proxy: https,
    npm_config_https_proxy: https,
    YARN_HTTPS_PROXY: https,
    NO_PROXY: bypass,
    no_proxy: bypass,
    // Without this, Node's own `fetch` ignores the variables.
    NODE_USE_ENV_PROXY: "1",
  };
  return withJvmOptions(variables, jvmProxyOptions(proxy));
}

/** For a program that has the whole network, and so goes through the owner's proxy itself. */
export function withOwnersProxy(env: Record<string, string>, owner: OwnerNetwork): Record<string, string> {
  const { proxy, isInVariables } = owner;
  if (proxy === undefined) return env;
  if (isInVariables) return withJvmOptions(env, jvmProxyOptions(proxy));
  return withProxy(env, {
    ...proxy,
    http: withoutUrlLogins(proxy.http),
    https: withoutUrlLogins(proxy.https),
  });
}

/** The JVM ignores the variables, and Maven 3.9 and 4 ignore the JVM's properties unless they are told not to. */
function jvmProxyOptions(proxy: Proxy): string[] {
  const bypass = ["localhost", "127.*", ...proxy.bypass.map((domain) => domain.replace(/^\./, "*."))];
  return [
    ...(["http", "https"] as const).flatMap((scheme) => {
      const { hostname, port } = new URL(proxy[scheme]);
      return [`-D${scheme}.proxyHost=${hostname}`, `-D${scheme}.proxyPort=${port || 80}`];
    }),
    `-Dhttp.nonProxyHosts=${[...new Set(bypass)].join("|")}`,
    "-Daether.connector.http.useSystemProperties=true",
    "-Daether.transport.apache.useSystemProperties=true",
  ];
}
