import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { entriesOf, inspectTarget } from "../inspect.ts";

export type SettingsFormat = "lines" | "toml" | "yaml" | "bundler" | "maven" | "gradle" | "properties";

export interface SettingsFile {
  /** From the home. */
  name: string;
  format: SettingsFormat;
  text: string;
}

const IN_LIBRARY = "Library/Application Support";

/** The files in which package managers are told of mirrors, proxies and certificates. They may hold logins too. */
const NAMES: Record<SettingsFormat, string[]> = {
  lines: [
    ...".npmrc .yarnrc .config/pnpm/rc Library/Preferences/pnpm/rc".split(" "),
    ".config/pip/pip.conf",
    ".pip/pip.conf",
    `${IN_LIBRARY}/pip/pip.conf`,
    ".config/go/env",
    `${IN_LIBRARY}/go/env`,
  ],
  toml: [".bunfig.toml", ".cargo/config.toml", ".config/uv/uv.toml", ".config/mise/config.toml"],
  yaml: [".yarnrc.yml", ".config/pnpm/config.yaml", "Library/Preferences/pnpm/config.yaml"],
  bundler: [".bundle/config"],
  maven: [".m2/settings.xml"],
  gradle: [".gradle/init.gradle", ".gradle/init.gradle.kts"],
  properties: [".gradle/gradle.properties", ".mavenrc"],
};

const INIT_SCRIPTS = ".gradle/init.d";

/** Those that the owner has, as they are. */
export function settingsFiles(): SettingsFile[] {
  const scripts = entriesOf(join(homedir(), INIT_SCRIPTS)).map(({ name }) => `${INIT_SCRIPTS}/${name}`);
  return Object.entries({ ...NAMES, gradle: [...NAMES.gradle, ...scripts] }).flatMap(([format, names]) =>
    names
      .filter((name) => inspectTarget(join(homedir(), name))?.isFile())
      .map((name) => ({
        name,
        format: format as SettingsFormat,
        text: new TextDecoder().decode(readFileSync(join(homedir(), name))),
      })),
  );
}
