import * as toml from "smol-toml";
import * as yaml from "yaml";
import { debug } from "../../base/debug.ts";
import { withoutUrlLogins } from "../variables.ts";
import { settingsFiles, type SettingsFormat } from "./settings-files.ts";

export type Setting = [key: string, value: string];

interface Parsed {
  /** What a private home gets: no login, comment or proxy, and no folder that a program could not write. */
  copy?: string;
  /** As the owner wrote them, logins and all. A key is the last part of its full name. */
  settings: Setting[];
}

const LOGIN = /auth|token|passw|secret|credential|user_?name|^(client-?(cert|key)|key|keyfile|env)$/i;
const FOLDER =
  /^((go|gomod)?cache([-_]?(dir|folder))?|(store|target|build|logs|global|global-?bin)-?(dir|folder)|prefix|gopath|gobin)$/i;

export const PROXY_KEY = /^(https?[-_]?|no[-_]?)?proxy$/i;

const isCopied = (key: string): boolean => ![LOGIN, FOLDER, PROXY_KEY].some((pattern) => pattern.test(key));

const PARSERS: Record<SettingsFormat, (text: string) => Parsed> = {
  lines: parseLines,
  toml: (text) => parseTree(toml.parse(text), toml.stringify),
  yaml: (text) => parseTree(yaml.parse(text) ?? {}, yaml.stringify),
  bundler: parseBundler,
  maven: parseMaven,
  gradle: parseGradle,
  properties: parseProperties,
};

/** The owner's package managers' settings. A file that cannot be parsed is passed over, as its logins cannot be found. */
export function ownerSettings(): { copies: [name: string, text: string][]; settings: Setting[] } {
  const parsed = settingsFiles().flatMap(({ name, format, text }) => {
    try {
      return [{ name, ...PARSERS[format](text) }];
    } catch (error) {
      debug(`~/${name} was passed over`, error);
      return [];
    }
  });
  return {
    copies: parsed.flatMap(({ name, copy }) => (copy === undefined ? [] : [[name, withoutUrlLogins(copy)]])),
    settings: parsed.flatMap(({ settings }) => settings),
  };
}

/** `key=value` or `key value`, as npm, Yarn 1, pip and Go write them. An indented line may go on with a list. */
function parseLines(text: string): Parsed {
  const lines = text.split(/\r?\n|\r/).map((line) => line.replace(/(^|\s)[#;].*/, "").trimEnd());
  const settings = lines.map((line): Setting => {
    if (/^\s+https?:/.test(line)) return ["url", line.trim()];
    const [, key = "", value = ""] = /^\s*"?([^\s"=]*)"?\s*=?\s*["']?(.*?)["']?$/.exec(line) ?? [];
    return [key.replace(/.*:(?=.)|:$/g, ""), value];
  });
  const kept = lines.filter((line, index) => line !== "" && isCopied(settings[index]?.[0] ?? ""));
  return { copy: `${kept.join("\n")}\n`, settings };
}

function parseTree(document: unknown, stringify: (tree: unknown) => string): Parsed {
  const settings: Setting[] = [];
  const json = JSON.stringify(document, (key, value: unknown) => {
    if (typeof value === "string") settings.push([key, value]);
    return isCopied(key) ? value : undefined;
  });
  return { copy: stringify(JSON.parse(json)), settings };
}

/** Only the mirrors are copied, since a login's key is just the name of its host. */
function parseBundler(text: string): Parsed {
  const mirrors = Object.entries(yaml.parse(text) ?? {}).filter(([key]) => key.startsWith("BUNDLE_MIRROR__"));
  return {
    copy: mirrors.map(([key, url]) => `${key}: ${JSON.stringify(url)}\n`).join(""),
    settings: mirrors.map(([, url]) => ["url", String(url)]),
  };
}

/** Only the mirrors are copied, since a profile's properties often hold tokens too. */
function parseMaven(text: string): Parsed {
  const plain = text.replace(/<!--.*?-->/gs, "");
  const element = (xml: string, name: string): string | undefined =>
    new RegExp(`<${name}>\\s*(.*?)\\s*</${name}>`, "s").exec(xml)?.[1];
  const mirrors = element(plain, "mirrors") ?? "";
  const proxy = plain.match(/<proxy>.*?<\/proxy>/gs)?.find((xml) => element(xml, "active") !== "false") ?? "";
  const parts = ["host", "port", "username", "password", "nonProxyHosts"].map((name) => element(proxy, name));
  return {
    copy: `<settings><mirrors>${mirrors}</mirrors></settings>\n`,
    settings: [["url", mirrors], ...jvmProxy(parts)],
  };
}

/** An init script is code. It is copied only if nothing in it looks like a login once its `credentials` are cut. */
function parseGradle(text: string): Parsed {
  const script = text
    .replace(/\/\*.*?\*\/|(?<!:)\/\/[^\n]*/gs, "")
    .replace(/\bcredentials\s*(\(.*?\))?\s*\{[^{}]*\}/g, "");
  return /token|passw|secret|credential|api_?key/i.test(script)
    ? { settings: [] }
    : { copy: script, settings: [["url", script]] };
}

/** The JVM's system properties for its proxy and its certificates, wherever the text sets them. Nothing is copied. */
export function parseProperties(text: string): Parsed {
  const valueOf = (name: string): string | undefined =>
    new RegExp(`^[^#!\\n]*?(?:-D|systemProp\\.)${name}\\s*=\\s*["']?([^\\s"']+)`, "m").exec(text)?.[1];
  const proxy = ["proxyHost", "proxyPort", "proxyUser", "proxyPassword", "nonProxyHosts"];
  const trust = ["trustStore", "trustStoreType", "trustStorePassword"].flatMap((key): Setting[] => {
    const value = valueOf(`javax\\.net\\.ssl\\.${key}`);
    return value === undefined ? [] : [[key, value]];
  });
  return { settings: [...jvmProxy(proxy.map((name) => valueOf(`https?\\.${name}`))), ...trust] };
}

function jvmProxy([host, port = "80", user, password = "", bypass = ""]: (string | undefined)[]): Setting[] {
  if (host === undefined) return [];
  const login = user === undefined ? "" : `${encodeURIComponent(user)}:${encodeURIComponent(password)}@`;
  return [
    ["proxy", `http://${login}${host}:${port}`],
    ["noproxy", bypass.replaceAll("|", ",")],
  ];
}
