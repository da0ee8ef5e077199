import { homedir } from "node:os";
import type { Repository } from "../../base/git/repository.ts";
import { gitText } from "../../base/git/run.ts";
import { findOnPath } from "../../base/process/find-program.ts";
import { outputOf } from "../../base/process/output.ts";
import { PATHSPEC_MAGIC } from "../../worktree/pathspecs.ts";
import { addressesIn, isLocal, matchesHost, type Address } from "./addresses.ts";

/** Defaults that their package managers cannot report, and the hosts to which registries send a download on. */
const BUILT_IN = [
  "registry.npmjs.org registry.yarnpkg.com repo.yarnpkg.com npm.jsr.io nodejs.org",
  "pypi.org files.pythonhosted.org index.crates.io static.crates.io sum.golang.org",
  "repo.maven.apache.org repo1.maven.org maven.google.com dl.google.com",
  "services.gradle.org plugins.gradle.org plugins-artifacts.gradle.org",
  "rubygems.org index.rubygems.org repo.packagist.org api.nuget.org repo.hex.pm builds.hex.pm pub.dev",
].flatMap((line) => line.split(" "));

/** These serve anyone's files, so they are admitted only for a project whose downloads are sent on to them. */
const REDIRECTS: [mention: RegExp, hosts: string[]][] = [
  [/(^|\/)go\.mod:/m, ["storage.googleapis.com"]],
  [
    /github\.com[/:]|\bgithub:|services\.gradle\.org/,
    ["github.com", "codeload.github.com", "*.githubusercontent.com"],
  ],
];

/** Each prints the settings that it would use, from whichever file or default they come. */
const QUESTIONS = [
  "npm config get registry",
  "go env GOPROXY",
  "pip config list",
  "pip3 config list",
  "pnpm config get registry",
  "gem sources",
].map((line) => line.split(" "));
const ANSWER_TIMEOUT_MS = 10_000;

/** Lock files, and the files in which a project names its own registries. */
const FILES = [
  "*.lock package-lock.json npm-shrinkwrap.json pnpm-lock.yaml pnpm-workspace.yaml .npmrc .yarnrc .yarnrc.yml",
  "bunfig.toml *requirements*.txt requirements/*.txt uv.toml pylock.toml .cargo/config.toml go.mod",
  "*.gradle *.gradle.kts *-wrapper.properties",
].flatMap((line) => line.split(" "));

/** The fields that say where a package comes from. Others, such as `funding`, name any site. */
const DOWNLOAD = [
  String.raw`(resolved|resolution|tarball|repo|[Rr]egistry(Server)?|source|remote|index|index-url|find-links)"?[:= ]+`,
  String.raw`(^|[ {(])(url|maven|distributionUrl)[ =(]+(uri\()?`,
  String.raw`"[^"]+": \[("[^"]+", )?`,
].map((field) => `${field}["']?[^ "',]*(https?\\\\?://|ssh://|github:)[^ "',]+`);

/** Whether a host is a registry. Nothing that it goes by can be changed by a proposal. */
export function registryTest(
  repository: Pick<Repository, "root">,
  variables: Record<string, string>,
): (host: string, port: number) => Promise<boolean> {
  const sources = [
    async () => BUILT_IN,
    () => hostsOfHead(repository),
    ...QUESTIONS.map((argv) => () => ask(argv, variables)),
  ];
  // A package manager takes a while to answer, so each is asked only once those before it have not named a host.
  const answers: Promise<string[]>[] = [];
  return async (host, port) => {
    for (const [index, source] of sources.entries()) {
      const patterns = await (answers[index] ??= source().catch(() => []));
      if (patterns.some((pattern) => matchesHost(pattern, host, port))) return true;
    }
    return false;
  };
}

async function hostsOfHead({ root }: Pick<Repository, "root">): Promise<string[]> {
  const grep = (patterns: string[], files: string[]): Promise<string> => {
    const options = ["-IoE", "--no-line-number", "--no-column", ...patterns.flatMap((each) => ["-e", each])];
    const paths = files.map((name) => `:(glob)**/${name}`);
    return gitText({ cwd: root, env: PATHSPEC_MAGIC }, ["grep", ...options, "HEAD", "--", ...paths], {
      accept: [1],
    });
  };
  const found = await Promise.all([grep([...DOWNLOAD, "^module "], FILES), mavenRepositories(grep)]);
  const text = found.join("\n").replaceAll("\\:", ":").replaceAll("HEAD:", "");
  const redirects = REDIRECTS.flatMap(([mention, hosts]) => (mention.test(text) ? hosts : []));
  return [...addressesIn(text).filter(isRemote), ...redirects];
}

/** A POM also has a `url` for its home page, its licence and its source. */
async function mavenRepositories(
  grep: (patterns: string[], files: string[]) => Promise<string>,
): Promise<string> {
  const found = await grep(["</?(repositories|pluginRepositories)>", "<url>[^<]+"], ["pom.xml"]);
  return found.match(/<(repositories|pluginRepositories)>.*?<\/\1>/gs)?.join("\n") ?? "";
}

function isRemote(address: Address): boolean {
  return !isLocal(address.replace(/:\d+$/, ""));
}

/** It runs in the home, where no project's settings apply, and downloads nothing. */
async function ask([name = "", ...args]: string[], variables: Record<string, string>): Promise<Address[]> {
  const program = findOnPath(name, variables["PATH"]);
  if (program === undefined) return [];
  const offline = { COREPACK_ENABLE_NETWORK: "0", GOTOOLCHAIN: "local", npm_config_update_notifier: "false" };
  const options = { cwd: homedir(), env: { ...variables, ...offline }, timeout: ANSWER_TIMEOUT_MS };
  const lines = (await outputOf(program, args, options)).toString().split("\n");
  return addressesIn(lines.filter((line) => !/\.proxy=/.test(line)).join("\n")).filter(isRemote);
}
