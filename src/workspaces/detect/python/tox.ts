import { expand } from "brace-expansion";
import { shellCommand } from "../../../base/shell.ts";
import { anyRecord, listOf } from "../ci/job.ts";
import type { Project } from "../project.ts";
import { readToml } from "./pyproject.ts";

/** The settings of one environment, each as its lines. */
type Settings = (key: string) => string[];

/**
 * What tox would run, as a shell script with pip's installs for each environment. tox itself makes its environments when it runs, for which a
 * check has no network. Undefined if the project has no settings for it.
 */
export async function toxScript(
  project: Project,
  args: readonly string[],
  python = "",
): Promise<string[] | undefined> {
  const settingsOf = await readTox(project);
  if (!settingsOf) return undefined;
  const version = `py${python.split(".").slice(0, 2).join("")}`;
  const named = /(?:^| )-e ?(\S+)/.exec(args.join(" "))?.[1]?.split(",");
  const core = settingsOf("");
  const listed = expand(`{${[...core("envlist"), ...core("env_list"), ""].join()}}`.replace(/\s/g, ""), {
    max: 200,
  });
  const own = listed.find((name) => name.replace(".", "").split("-").includes(version));
  // Unless a plugin chooses by the version of Python, tox runs every listed environment.
  const others =
    args.some((word) => /^(?:--py|-f)/.test(word)) || settingsOf("")("python").length > 0
      ? []
      : listed.filter((name) => name !== "" && !/^(?:py(?:py)?[\d.]*|3\.\d+)t?(?:-|$)/.test(name));
  const packages = project.paths.some((path) => /^src\/.*\.py$/.test(path)) ? "src" : ".";
  return (named ?? [own ?? "py", ...others]).map((name) =>
    scriptOf(settingsOf(name === "py" ? (own ?? name) : name), packages),
  );
}

/** The project is installed in place, so its `packages` folder stands for site-packages. */
function scriptOf(settings: Settings, packages: string): string {
  if (settings("ignore_outcome").some((line) => /true/i.test(line))) return "";
  const list = (key: string): string[] => settings(key).flatMap((line) => line.split(/\s*,\s*/));
  const wanted = [
    ...settings("deps").flatMap((line) =>
      line.startsWith("-") ? [line.slice(0, 2), line.slice(2).trim()] : [line],
    ),
    ...list("extras").map((extra) => `.[${extra}]`),
    ...list("dependency_groups").flatMap((group) => ["--group", group]),
  ];
  const variables = [...settings("setenv"), ...settings("set_env")].map((line) =>
    line.replace(/\s*=\s*/, "="),
  );
  return [
    shellCommand(["pip", "install", ...wanted]),
    ...variables.filter((line) => !line.includes("{")).map((line) => shellCommand(["export", line])),
    // A folder of tox's own is chosen only so that the installed package is tested.
    ...[...settings("changedir"), ...settings("change_dir")]
      .filter((folder) => !/^(?:\.tox|\{(?:env|toxwork|work_))/.test(folder))
      .map((folder) => `cd ${folder}`),
    ...settings("commands").filter((line) => !line.startsWith("-")),
  ]
    .join("\n")
    .replace(/\{posargs:?([^{}]*)\}/g, "$1")
    .replace(/\{env_?python\}/g, "python")
    .replace(/\{(?:toxinidir|tox_root)\}/g, ".")
    .replace(/\{env_?site_?packages_?dir\}/g, packages)
    .replace(/'?--basetemp[= ]\{\w+\}'?/g, "")
    .replace(/\{env:\w+:([^{}]*)\}/g, "$1")
    .replace(/\{[^{}]*\}/g, "$${$&}");
}

async function readTox(project: Project): Promise<((name: string) => Settings) | undefined> {
  if (project.has("tox.ini")) return fromIni(await project.text("tox.ini"));
  const tools = anyRecord.parse(readToml(await project.text("pyproject.toml"))["tool"]);
  const tox = project.has("tox.toml")
    ? readToml(await project.text("tox.toml"))
    : anyRecord.parse(tools["tox"]);
  const { legacy_tox_ini, env, env_run_base } = tox;
  if (typeof legacy_tox_ini === "string") return fromIni(legacy_tox_ini);
  if (env === undefined && env_run_base === undefined) return undefined;
  return (name) => (key) => {
    const table =
      name === ""
        ? tox
        : { ...anyRecord.parse(env_run_base), ...anyRecord.parse(anyRecord.parse(env)[name]) };
    return listOf(table[key]).flatMap((item) => {
      if (!Array.isArray(item)) return typeof item === "string" || item === true ? [String(item)] : [];
      const words = item.flatMap((word: unknown) =>
        typeof word === "string" ? [word] : listOf(anyRecord.parse(word)["default"]),
      );
      return [shellCommand(words.map(String).filter((word) => !word.startsWith("{posargs")))];
    });
  };
}

function fromIni(text: string): (name: string) => Settings {
  const sections = new Map<string, string>();
  const clean = text
    .replaceAll("\r", "")
    .replace(/^[ \t]*[#;].*|[ \t]#.*/gm, "")
    .replaceAll("\\\n", " ");
  for (const [, title = "", body = ""] of clean.matchAll(/^\[(.*)\]((?:\n(?!\[).*)*)/gm))
    for (const name of expand(title, { max: 200 })) sections.set(name, body);
  const valueOf = (section: string, key: string): string | undefined =>
    new RegExp(String.raw`^${key}[ \t]*=(.*(?:\n(?:[ \t].*)?(?=\n|$))*)`, "m").exec(
      sections.get(section) ?? "",
    )?.[1];
  return (name) => (key) => {
    const value =
      name === ""
        ? (valueOf("tox", key) ?? valueOf("gh-actions", key) ?? valueOf("gh", key))
        : (valueOf(`testenv:${name}`, key) ?? valueOf("testenv", key));
    const factors = name.split("-");
    const holds = (factor: string): boolean =>
      factors.includes(factor.replace("!", "")) !== factor.startsWith("!");
    return (value ?? "")
      .split("\n")
      .flatMap((line) => {
        // A line such as `py311,!latest: Django` is for the environments with those factors.
        const [, condition, rest = line] = /^\s*([\w!{},.-]+):\s+(.*)/.exec(line) ?? [];
        const applies =
          condition === undefined ||
          expand(`{${condition},}`, { max: 200 }).some((one) => one !== "" && one.split("-").every(holds));
        return applies
          ? rest
              .replace(
                /\{\[(.+?)\](\w+)\}/g,
                (_, section: string, other: string) => valueOf(section, other) ?? "",
              )
              .split("\n")
          : [];
      })
      .map((line) => line.trim())
      .filter(Boolean);
  };
}
